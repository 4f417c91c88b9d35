"""The section's conclusion and its wording, and what its template needs."""

import shlex
from collections import defaultdict

from reportgen._util.wording import agree, counted, listed
from reportgen.options.table import FLAGS, flag
from reportgen.options.values import Options
from reportgen.sections.data.record import DataConclusion
from reportgen.sections.page import Page, Shown


def title(_: Page) -> str:
    return "Data and provenance"


def conclude(page: Page) -> DataConclusion:
    return DataConclusion(page.record.rows, page.record.provenance.rows_dropped)


def word(found: DataConclusion, page: Page) -> str:
    who = f"{page.models[0].name} is judged on" if len(page.models) == 1 else "Every model is judged on the same"
    dropped = f"{counted(found.dropped, 'incomplete row')} {agree(found.dropped, 'was', 'were')} dropped"
    return f"{who} {counted(found.rows, 'row')}; {dropped if found.dropped else 'none was dropped as incomplete'}."


class Helpers(Shown):
    @property
    def column_readings(self) -> list[tuple[list[str], str]]:
        """How the columns were read, once for all the inputs that were read alike."""
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for file in self.page.record.provenance.inputs:
            by_reading: defaultdict[str, list[str]] = defaultdict(list)
            for column, reading in file.columns.items():
                by_reading[reading].append(column)
            if by_reading:
                parts = [
                    f"{reading}: {listed(names, 8)}"
                    for reading, names in sorted(by_reading.items(), key=lambda item: item[0] == "left aside")
                ]
                alike["; ".join(parts) + (f" ({file.layout} layout)" if file.layout else "")].append(
                    file.path or f"{file.name} (in memory)"
                )
        return [(files, text) for text, files in alike.items()]

    @property
    def chosen_options(self) -> list[tuple[str, str]]:
        """Those that differ from their defaults, as one would type them."""
        defaults = Options()
        chosen = [
            (name, getattr(self.page.options, name))
            for name in FLAGS
            if getattr(self.page.options, name) != getattr(defaults, name)
        ]
        return [
            (flag(name), "" if value is True else shlex.quote(str(value)))
            for name, values in chosen
            for value in (values if isinstance(values, tuple) else [values])
        ]
