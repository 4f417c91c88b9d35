"""Each option is declared once, here, for the flag, the keyword argument and the TOML key. It imports nothing heavy."""

from dataclasses import dataclass, field, fields
from typing import Any, Literal

from reportgen.options.contents import SECTIONS

ENGINES = ("auto", "memory", "stream", "spark")
IN_MEMORY = "(in memory)"
READING_OPTIONS = ("id", "score", "prediction", "model_column", "names", "records", "encoding", "sheet")  # of apply


@dataclass(frozen=True)
class Flag:
    group: str
    metavar: str
    help: str

    @property
    def is_path(self) -> bool:
        return self.metavar in ("FILE", "DIR", "REPORT", "INPUT")


def _option(default: object, group: str, metavar: str, help: str) -> Any:
    return field(default=default, metadata={"flag": Flag(group, metavar, help)})


@dataclass(frozen=True)
class ModelNote:
    version: str = ""
    notes: str = ""
    numbers: dict[str, float] = field(default_factory=dict)  # such as latency_ms, for --prefer


@dataclass(frozen=True)
class Disposition:
    status: Literal["accepted", "mitigated", "disputed"]
    by: str
    note: str
    until: str | None = None  # the last day on which it holds, as in 2027-06-30


@dataclass(frozen=True, kw_only=True)
class OptionTable:
    truth: str | None = _option(None, "Columns", "COL", "the true labels")
    id: str | None = _option(None, "Columns", "COL", "the row ids that join the files")
    score: tuple[str, ...] = _option((), "Columns", "COL", "a model's scores; higher means positive")
    prediction: tuple[str, ...] = _option((), "Columns", "COL", "a model's predicted labels")
    model_column: tuple[str, ...] = _option((), "Columns", "COL", "the model's name, or part of it, in a long table")
    labels: str | None = _option(None, "Columns", "FILE", "a separate file with the true labels")
    classes: tuple[str, ...] = _option(
        (), "Columns", "LABEL", "the classes of a list of probabilities, in order; or a config.json with id2label"
    )
    count: str | None = _option(None, "Columns", "COL", "how many rows each line stands for")
    names: str | None = _option(None, "Columns", "A,B,C", "the columns of a file without a header")
    records: str | None = _option(None, "Columns", "A.B.C", "where a JSON file keeps its rows")

    positive: str | None = _option(None, "Reading", "LABEL", "the positive class of two")
    against_rest: bool = _option(False, "Reading", "", "judge the --positive class against all the others")
    where: tuple[str, ...] = _option((), "Reading", "COL=VALUE", "keep only these rows")
    missing: tuple[str, ...] = _option((), "Reading", "VALUE", "a code that stands for a gap, such as -999")
    map: tuple[str, ...] = _option((), "Reading", "FROM=TO", "rename predicted labels and class columns, all at once")
    reverse: tuple[str, ...] = _option((), "Reading", "MODEL", "for this model, a lower score means positive")
    stack: bool = _option(False, "Reading", "", "each folder is one model, and its files are folds")
    blank_is_wrong: bool = _option(False, "Reading", "", "count an empty predicted label as a wrong answer")
    drop_incomplete: bool = _option(False, "Reading", "", "drop, for every model, rows that lack a value")
    keep_case: bool = _option(False, "Reading", "", "keep labels apart that differ only in case")
    encoding: str | None = _option(None, "Reading", "NAME", "the encoding of text files (default UTF-8)")
    sheet: str | None = _option(None, "Reading", "NAME", "the sheet to read in a workbook")

    threshold: tuple[str, ...] = _option((), "Comparing", "[MODEL=]X", "call a score >= X positive")
    rank_by: str | None = _option(None, "Comparing", "METRIC", "the metric that leads the ranking (default f1)")
    metric: tuple[str, ...] = _option(
        (), "Comparing", "NAME=FORMULA", "a metric of your own, as in 'profit=90*tp-10*fp'"
    )
    lower_is_better: tuple[str, ...] = _option((), "Comparing", "NAME", "this metric of your own is a loss")
    average: str = _option("macro", "Comparing", "KIND", "macro (default), weighted, micro or, multilabel, samples")
    confidence: float = _option(0.95, "Comparing", "LEVEL", "the level of the intervals (default 0.95)")
    resamples: int = _option(2000, "Comparing", "N", "bootstrap draws (default 2000)")
    seed: int = _option(0, "Comparing", "N", "seeds the draws and splits (default 0)")

    optimize: tuple[str, ...] = _option(
        (),
        "Thresholds",
        "GOAL",
        "a metric of labels, youden, cost, 'precision>=X', 'recall>=X', 'specificity>=X', 'fpr<=X', 'flagged<=X'",
    )
    validation: tuple[str, ...] = _option((), "Thresholds", "INPUT", "predictions on which to choose thresholds")
    cost_fp: float | str | None = _option(
        None, "Thresholds", "X|COL", "the cost of one false alarm, or a column of them"
    )
    cost_fn: float | str | None = _option(None, "Thresholds", "X|COL", "the cost of one miss, or a column of them")

    slice: tuple[str, ...] = _option((), "Diagnosis", "COL", "break the results down by this column")
    features: tuple[str, ...] = _option((), "Diagnosis", "COL", "search these columns, or all, for where a model fails")
    learning_curves: str | None = _option(None, "Diagnosis", "FILE", "scores by training size or epoch")
    show_ids: bool = _option(False, "Diagnosis", "", "list the ids of the most confident shared errors")

    confidence_column: str | None = _option(
        None, "Many classes", "COL", "how sure a model is of its saved label, 0 to 1"
    )
    target_accuracy: float | None = _option(
        None, "Many classes", "X", "automate as many rows as can be at this accuracy"
    )
    ordinal: bool = _option(False, "Many classes", "", "the classes have an order: their numbers, or that of --classes")
    errors: str | None = _option(
        None, "Many classes", "FILE", "write the rows that some model gets wrong, as CSV or Parquet"
    )
    keep: tuple[str, ...] = _option((), "Many classes", "COL", "a column to copy into that file")

    weight: str | None = _option(None, "Study design", "COL", "sampling weights")
    group: str | None = _option(None, "Study design", "COL", "rows that belong together, such as one patient's")
    fold: str | None = _option(None, "Study design", "COL", "the cross-validation fold of each row")
    run: str | None = _option(None, "Study design", "COL", "the training run, such as a seed, of each algorithm's rows")

    reference: tuple[str, ...] = _option((), "Validation", "INPUT", "development scores, to measure a shift from")
    time: str | None = _option(None, "Validation", "COL", "dates or periods, to follow the results over time")
    protected: tuple[str, ...] = _option(
        (), "Validation", "COL[=REFERENCE]", "compare its levels' rates with one level's"
    )
    favourable: str | None = _option(
        None, "Validation", "LABEL", "the outcome that people want (default: the positive)"
    )
    prevalence: float | None = _option(None, "Validation", "X", "restate the figures for this share of positives")

    require: tuple[str, ...] = _option((), "Review", "RULE", "exit with 3 unless it holds, as in 'f1.low>=0.8'")
    champion: str | None = _option(None, "Review", "MODEL", "the model in use, which the others challenge")
    candidate: str | None = _option(None, "Review", "MODEL", "the model that the rules judge (default: the choice)")
    prefer: str | None = _option(
        None, "Review", "KEY[=max]", "among tied models, the lowest such number in [models], or the highest"
    )
    margin: float = _option(
        0.02, "Review", "X", "the most that --prefer may cost a champion (default 0.02; of a cost, 2%)"
    )
    previous: tuple[str, ...] = _option((), "Review", "REPORT", "a saved report to compare with, or a folder of them")

    combine: bool = _option(False, "Review", "", "also try a mean of models and, where [models] has costs, a cascade")
    decision: str | None = _option(None, "Review", "FILE", "write the choice as JSON, for apply and --in-use")
    in_use: str | None = _option(
        None, "Review", "FILE", "the decision or report that is running now: checks its promise, and sets the champion"
    )

    engine: str = _option(
        "auto", "Scale", "NAME", "auto (default), memory, stream or spark; auto streams what memory cannot hold"
    )

    title: str = _option("Model comparison", "Document", "TEXT", "the report's title")
    detail: str = _option("standard", "Document", "LEVEL", "brief (page one), standard (default) or full")
    noun: str = _option("rows", "Document", "TEXT", "what the rows are, in the plural, such as flights")
    positive_noun: str | None = _option(None, "Document", "TEXT", "what the positive rows are, such as 'late flights'")
    page_size: str = _option("A4", "Document", "A4|letter", "the paper size (default A4)")
    section: tuple[str, ...] = _option((), "Document", "NAME", f"after page one, show only: {', '.join(SECTIONS)}")
    logo: str | None = _option(None, "Document", "FILE", "a PNG, JPEG or SVG image for page one")
    stylesheet: str | None = _option(None, "Document", "FILE", "CSS added after the built-in style")
    templates: str | None = _option(None, "Document", "DIR", "templates that replace those of the same name")
    word_template: str | None = _option(None, "Document", "FILE", "a Word file whose styles and page layout to use")
    card: str | None = _option(None, "Document", "FILE", "write a model card for the choice, in Markdown")
    config: str | None = _option(None, "Document", "FILE", "options and descriptions in TOML; flags win")
    quiet: bool = _option(False, "Document", "", "print only warnings and errors")

    # What only people know. It is too long for flags, so it comes from the TOML file or from Python.
    purpose: str = ""
    intended_use: str = ""
    data_description: str = ""
    limitations: str = ""
    models: dict[str, ModelNote] = field(default_factory=dict)
    metadata: dict[str, str] = field(default_factory=dict)
    reviewers: tuple[str, ...] = ()
    dispositions: dict[str, Disposition] = field(default_factory=dict)  # by the key of the finding that each answers


FLAGS: dict[str, Flag] = {option.name: option.metadata["flag"] for option in fields(OptionTable) if option.metadata}
REPEATABLE = frozenset(option.name for option in fields(OptionTable) if option.default == ())


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")
