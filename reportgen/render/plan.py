"""Says how the inputs were read, as `reportgen inspect` prints it."""

from collections.abc import Sequence

from reportgen._util.wording import counted, listed, printable, quoted, sample
from reportgen.record.core import Provenance
from reportgen.render.terminal import aligned


def plan_table(
    provenance: Provenance, models: Sequence[str], rows: int, classes: Sequence[str], positive: str | None
) -> str:
    assert provenance.plan is not None
    files_by_readings: dict[tuple[tuple[str, str, str], ...], list[str]] = {}
    for file in provenance.inputs:
        by_reading: dict[tuple[str, str], list[str]] = {}
        for column, reading in sorted(file.columns.items(), key=lambda item: item[1] == "left aside"):
            basis = file.bases.get(column, "").replace("tool's", file.layout or "our")
            by_reading.setdefault((reading, basis), []).append(column)
        readings = tuple((listed(columns, 5), *how) for how, columns in by_reading.items())
        files_by_readings.setdefault(readings, []).append(file.path or file.name)
    table = [["Input", "Column", "Read as", "Because of"]]
    for readings, files in files_by_readings.items():
        table += [["" if at else listed(files, 2), *reading] for at, reading in enumerate(readings)]
    task = sample(classes, 8)
    if positive is not None:
        task += f"; {quoted(positive)} is positive"
    lines = [
        *aligned(table, 4),
        "",
        f"{counted(len(models), 'model')} on {counted(rows, 'row')}: {listed(models, 10)}.",
    ]
    lines += [f"Classes: {task}.", *provenance.notices]
    lines += [f"Doubt: {doubt.cause} {doubt.cure}" for doubt in provenance.plan.doubts] or ["No doubts."]
    if provenance.plan.flags:
        lines.append(f"To pin this reading: {' '.join(provenance.plan.flags)}")
    return "\n".join(map(printable, lines))
