"""The Python interface."""

import html
import json
import os
from contextlib import nullcontext
from pathlib import Path
from typing import Any, Unpack, cast

from reportgen._util.errors import InputError, nearest
from reportgen._util.wording import counted, listed, quoted
from reportgen.document.blocks import Detail
from reportgen.execution import console, progress
from reportgen.inputs import estimators
from reportgen.metrics.own import Metric
from reportgen.options.contents import DETAILS
from reportgen.options.keywords import PYTHON_ONLY, Keywords, described
from reportgen.options.settings import Settings, settle
from reportgen.options.table import FLAGS, READING_OPTIONS
from reportgen.record import codec, decision_file, saved
from reportgen.record.decision_file import DecisionFile
from reportgen.render import error_file, formats, output, terminal, writing
from reportgen.render.documents import Documents
from reportgen.sections.record import Record
from reportgen.shipping.deciding import decision_of
from reportgen.shipping.in_use import read_decision, required_decision, take_over

__all__ = ["Decision", "Metric", "Report", "evaluate", "load"]
PathLike = str | os.PathLike[str]


class Decision:
    """A chosen model, with all that gives its answers and what its report promised.

    Example:
        report.decision.save("decision.json")
        answers = reportgen.Decision.load("decision.json").apply(new_scores)
    """

    def __init__(self, content: DecisionFile) -> None:
        self._content = content

    @classmethod
    def load(cls, path: PathLike) -> "Decision":
        """Open a decision file, or take the decision from a saved report."""
        return cls(read_decision(Path(path)))

    @property
    def model(self) -> str:
        """The name of the chosen model."""
        return self._content.model

    @property
    def threshold(self) -> float | None:
        """Its threshold. There is none for saved labels, many classes, or a threshold for each label."""
        return self._content.threshold

    def to_dict(self) -> dict[str, Any]:
        """Return the decision as its file holds it."""
        return dict(json.loads(decision_file.encode(self._content)))

    def save(self, path: PathLike) -> None:
        """Write the decision as JSON."""
        output.write_all({Path(path): decision_file.encode(self._content)})

    def apply(self, predictions: Any, **options: Any) -> Any:
        """Return the answers for new predictions, as a pandas DataFrame in their order.

        Args:
            predictions: The chosen model's array, or any input that `evaluate` takes. No truth is needed.
            **options: How to read them: id, score, prediction, model_column, names, records, encoding or sheet.

        Returns:
            The column `label` and, where they apply, `id`, `probability`, `refer` and `passed_on`.
        """
        import pyarrow as pa

        from reportgen.shipping.applying import answers

        if unknown := options.keys() - READING_OPTIONS:
            name = next(iter(unknown))
            raise InputError(f"apply has no option {quoted(name)}. {nearest(name, READING_OPTIONS, 'options')}")
        batches = list(answers(self._content, predictions, options))
        table = pa.concat_tables([batch.table for batch in batches], promote_options="permissive")
        table = table.set_column(table.column_names.index("label"), "label", table["label"].cast(pa.string()))
        frame = table.to_pandas()
        return frame if batches[0].index is None else frame.set_axis(batches[0].index)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Decision) and other._content == self._content

    def __hash__(self) -> int:
        return hash(self._content.report)

    def __repr__(self) -> str:
        return f"Decision(model={self.model!r}, threshold={self.threshold!r}, report={self._content.report!r})"


class Report:
    """A finished comparison, as `evaluate` and `load` give it.

    Example:
        print(report)  # page one
        report.write("report.pdf", "report.json")
        best = report.leaderboard().iloc[0]
    """

    def __init__(self, documents: Documents) -> None:
        self._documents = documents

    @property
    def passed(self) -> bool:
        """Whether every requirement holds. It is true when there are none."""
        return all(rule.passed for rule in self._documents.record.requirements)

    @property
    def decision(self) -> Decision | None:
        """The choice, ready to ship. It is None if a rule failed or no model was chosen."""
        content = decision_of(self._documents.page)
        return None if content is None else Decision(content)

    def write(self, *paths: PathLike, card: PathLike | None = None) -> None:
        """Write each path in the format that its extension names, and a model card to `card`.

        The formats are .html, .pdf, .docx, .json, .md, .xml, .xlsx and .zip.
        """
        reports = [Path(path) for path in paths]
        if not reports and card is None:
            reports = [Path("report.html")]
        writing.write(self._documents, reports, _path(card), None, {})

    def leaderboard(self) -> Any:
        """Return page one's ranking as a pandas DataFrame, with a row for each model, best first."""
        import pandas as pd

        page, rows = self._documents.page, []
        for model in page.models:
            row: dict[str, object] = {"model": model.name}
            for metric in page.headline:
                estimate, ranking = model.metrics[metric], page.record.rankings[metric]
                row |= {metric: estimate.value, f"{metric}_low": estimate.low, f"{metric}_high": estimate.high}
                row[f"{metric}_rank"] = ranking.ranks.get(model.name)
                row[f"{metric}_could_be_best"] = model.name in ranking.tied_with_best
            row |= {name: model.metrics[name].value for name in ("precision", "recall", "accuracy")}
            rows.append(row | {"threshold": model.threshold, "is_choice": bool(page.choice) and model is page.subject})
        numbers = [name for name, value in rows[0].items() if not isinstance(value, str | bool)]
        return pd.DataFrame(rows).astype({name: "Int64" if name.endswith("_rank") else float for name in numbers})

    def tables(self) -> dict[str, Any]:
        """Return each table of the report as a pandas DataFrame, by name. Numbers are not rounded."""
        return {name: table.frame() for name, table in self._documents.tables.items()}

    def figures(self) -> dict[str, Any]:
        """Return each chart of the report as a new Matplotlib figure, by name."""
        from reportgen.render import charts

        with self._documents.guarded(), charts.figures(self._documents.charts, self._documents.page) as figures:
            for figure in figures.values():
                figure.draw_without_rendering()  # makes the ticks now, in the report's style
            return figures

    def to_dict(self) -> dict[str, Any]:
        """Return a copy of the record, as the JSON output holds it."""
        return codec.to_dict(self._documents.saved.content)

    def __repr__(self) -> str:
        with self._documents.guarded():
            return terminal.summary(self._documents)

    def _repr_html_(self) -> str:
        # In a frame of its own, the report neither restyles the notebook nor can reach into it.
        page = html.escape(formats.module("html").render(self._documents).decode())
        return (
            '<iframe title="reportgen report" sandbox="allow-scripts allow-downloads" width="100%" height="760"'
            ' style="border: 0"'
            f' srcdoc="{page}"></iframe>'
        )


@described
def evaluate(inputs: Any = None, /, **options: Unpack[Keywords]) -> Report:
    """Compare classifiers from their predictions, or from the estimators themselves.

    Args:
        inputs: A path, a list of paths, a table, or a dict from each model's name to a path, table, array or
            estimator. Arrays need `truth`, and estimators need `features` too.
        **options: Those listed below. Each has the name of its flag, with _ for -.

    Returns:
        The report. A failed rule raises nothing, but makes `Report.passed` false.

    Raises:
        InputError: The inputs or options are bad. The message gives the place and the cure.

    Example:
        report = reportgen.evaluate({"forest": forest_scores, "logit": logit_scores}, truth=y_test)
        report.write("report.html")
    """
    previous = options.get("previous")
    earlier = list(previous) if isinstance(previous, list | tuple) else [previous]
    if any(isinstance(report, Report) for report in earlier):
        options["previous"] = [report._documents.saved if isinstance(report, Report) else report for report in earlier]

    in_use = options.get("in_use")
    if isinstance(in_use, Report):
        options["in_use"] = required_decision(in_use._documents.page, "in_use=")
    elif isinstance(in_use, Decision):
        options["in_use"] = in_use._content

    cv, target = options.get("cv"), options.get("save_predictions")
    given = {
        name: value
        for name, value in options.items()
        if name not in PYTHON_ONLY and (value is not None or name not in FLAGS)
    }
    with nullcontext() if cv is None or options.get("quiet") else console.showing_progress():
        inputs, given = estimators.as_predictions(inputs, given, cv)
    settings = settle(given, take_over)
    if target is not None:
        from reportgen.inputs.run import as_files

        tables, settings = as_files(inputs, settings, Path(target))
        output.write_all({path: error_file.plain(table, path.suffix.lower()) for path, table in tables.items()})
        inputs = None
    documents, errors = build(inputs, settings, [])
    writing.write(documents, [], _path(settings.options.card), _path(settings.options.decision), errors)
    return Report(documents)


def build(inputs: object, settings: Settings, outputs: list[Path]) -> tuple[Documents, dict[Path, bytes]]:
    """Return the documents, and the file of errors if one is asked for. Nothing is written."""
    from reportgen.pipeline import build_record

    options = settings.options
    writing.check_paths(
        outputs,
        {"--errors": options.errors, "--card": options.card, "--decision": options.decision},
        options.word_template,
    )
    record, rows = build_record(settings.inputs if inputs is None else inputs, settings)
    documents = Documents(record, _path(options.templates), word_template=_path(options.word_template))
    path = _path(options.errors)
    if path is None or rows is None:
        return documents, {}
    progress.log.info(f"Found {counted(len(rows), 'row')} with errors for {path}")
    return documents, {path: error_file.encode(rows, path.suffix.lower())}


def load(
    path: PathLike,
    *,
    templates: PathLike | None = None,
    detail: str | None = None,
    word_template: PathLike | None = None,
) -> Report:
    """Open a saved report.

    Args:
        path: A report saved as .json, .html or .pdf.
        templates: The custom templates that it was built with, if any.
        detail: "brief", "standard" or "full", in place of the recorded level.
        word_template: A Word file whose styles and page layout .docx output takes.

    Example:
        reportgen.load("report.pdf", detail="full").write("full.html")
    """
    return Report(opened(path, templates, detail, word_template))


def opened(path: PathLike, templates: PathLike | None, detail: str | None, word_template: PathLike | None) -> Documents:
    """Return the documents of a saved report, for `load` and `reportgen render`."""
    if detail not in (None, *DETAILS):
        raise InputError(f"--detail {quoted(detail)} is not known. Give {listed(DETAILS, 3, 'or')}.")
    report = saved.read_intact(Path(path), Record)
    return Documents(report, _path(templates), detail=cast(Detail | None, detail), word_template=_path(word_template))


def _path(given: PathLike | None) -> Path | None:
    return Path(given) if given else None
