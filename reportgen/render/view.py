"""The record as the templates and charts look at it: which models to show, in what order, under what titles."""

import shlex
from collections import defaultdict
from collections.abc import Callable, Iterable, Sized
from dataclasses import dataclass
from functools import cached_property

import msgspec

from reportgen import metrics
from reportgen.metrics import METRICS
from reportgen.options import FLAGS, Options, flag
from reportgen.record import codec
from reportgen.record.schema import (
    ClassResult,
    Estimate,
    Finding,
    LearningCurve,
    ModelResult,
    Overlap,
    Pair,
    Record,
    Slice,
)
from reportgen.wording import (
    constant_answer,
    counted,
    exact,
    listed,
    natural_key,
    percent,
    quoted,
    separating_digits,
    shortened,
)

FEATURED = 8  # as many as there are colours
ON_PAGE_ONE = 10
LISTED_CLASSES = 20

_SECTIONS = {
    "findings": "Requirements and findings",
    "comparison": "Head to head",
    "changes": "Since the previous report",
    "curves": "ROC and precision–recall",
    "thresholds": "Thresholds",
    "errors": "Errors",
    "calibration": "Calibration",
    "slices": "Slices",
    "folds": "Folds",
    "learning": "Learning curves",
    "data": "Data and provenance",
    "methods": "Methods and limits",
}


@dataclass(frozen=True)
class View:
    record: Record

    @cached_property
    def options(self) -> Options:
        return codec.options_of(self.record)

    @cached_property
    def by_name(self) -> dict[str, ModelResult]:
        return {model.name: model for model in self.record.models}

    @cached_property
    def models(self) -> list[ModelResult]:
        """Best first; models without a value of the ranking metric follow."""
        ranked = [name for metric in self.headline for name in self.record.rankings[metric].order]
        return [self.by_name[name] for name in dict.fromkeys(ranked + sorted(self.by_name, key=natural_key))]

    def leaders(self, count: int) -> list[ModelResult]:
        """The first models, with the champion and the candidate among them wherever they rank."""
        named = {self.record.champion, self.record.candidate} & self.by_name.keys()
        others = [model.name for model in self.models if model.name not in named][: count - len(named)]
        return [model for model in self.models if model.name in named or model.name in others]

    @cached_property
    def featured(self) -> list[ModelResult]:
        return self.leaders(FEATURED)

    @cached_property
    def featured_names(self) -> list[str]:
        """A model's place here fixes its colour, line style and marker."""
        return [model.name for model in self.featured]

    @cached_property
    def on_page_one(self) -> list[ModelResult]:
        # Long names wrap, and page one must stay one page.
        long = max(len(model.name) for model in self.models[:ON_PAGE_ONE]) > 40
        return self.leaders(5 if long else ON_PAGE_ONE if len(self.models) <= ON_PAGE_ONE else FEATURED)

    def _focus(self, qualifies: Callable[[ModelResult], bool]) -> ModelResult:
        """The one model that gets the detail: the candidate, or else the best that has it to show."""
        return next(filter(qualifies, [self.by_name[self.record.candidate], *self.featured]))

    @property
    def labelled_focus(self) -> ModelResult:
        return self._focus(lambda model: model.decision.source != "none")

    @property
    def scored_focus(self) -> ModelResult:
        return self._focus(lambda model: model.output != "labels")

    @property
    def calibrated_focus(self) -> ModelResult:
        return self._focus(lambda model: model.output == "probabilities")

    @property
    def learning_curves(self) -> list[LearningCurve]:
        return [curve for model in self.featured for curve in self.record.learning_curves if curve.model == model.name]

    @property
    def headline(self) -> list[str]:
        return list(dict.fromkeys([self.record.rank_by, "f1", "roc_auc", *self.record.rankings]))

    @property
    def ranked_headline(self) -> list[str]:
        return [metric for metric in self.headline if self.record.rankings[metric].order]

    def title(self, metric: str) -> str:
        rates = {"fpr": "false positive rate", "selection_rate": "selection rate"}
        return rates.get(metric) or metrics.title(metric, self.record.average)

    def titles(self, metrics: Iterable[str]) -> list[str]:
        return [self.title(metric) for metric in metrics]

    def column_title(self, metric: str) -> str:
        """Without the average, for narrow columns."""
        return "Exact match" if metric == "accuracy" and self.record.task == "multilabel" else metric.capitalize()

    @cached_property
    def short_names(self) -> dict[str, str]:
        """For long names outside the leaderboard: as short as still tells the models apart."""
        for width in (36, 60, 90):
            short = {name: shortened(name, width) for name in self.by_name}
            if len(set(short.values())) == len(short):
                return {name: short[name] for name in sorted(short, key=len, reverse=True) if len(name) > 48}
        return {}

    def places(self, metric: str) -> int:
        return METRICS[metric].digits if metric in METRICS else 3

    def digits(self, metric: str) -> int:
        values = [model.metrics[metric].value for model in self.models]
        return separating_digits(
            [value and value * METRICS[metric].direction for value in values], METRICS[metric].digits
        )

    def is_contender(self, model: ModelResult, metric: str) -> bool:
        ranking = self.record.rankings[metric]
        return len(ranking.order) > 1 and model.name in ranking.tied_with_best

    def is_clear(self, pair: Pair) -> bool:
        return pair.p_adjusted is not None and pair.p_adjusted < 1 - self.options.confidence

    def role(self, model: ModelResult) -> str:
        if model.name == self.record.champion:
            return "champion"
        decided = self.record.champion or self.record.requirements or self.options.candidate
        return "candidate" if decided and model.name == self.record.candidate and len(self.models) > 1 else ""

    @property
    def level(self) -> str:
        return f"{100 * self.options.confidence:g}%"

    @property
    def baseline_name(self) -> str:
        return f"always {constant_answer(self.record.baseline.answer, self.record.task == 'multilabel')}"

    def threshold(self, model: ModelResult) -> str:
        decision = model.decision
        if decision.printed_threshold is not None:
            return (
                "≤ " * bool(model.reversed)
                + exact(decision.printed_threshold)
                + ("†" if decision.source == "cross_fitted" else "")
            )
        return {"saved": "as saved", "argmax": "top class", "none": "none", "cross_fitted": "per label†"}.get(
            decision.source, "per label"
        )

    @property
    def cross_fitted(self) -> bool:
        return any(model.decision.source == "cross_fitted" for model in self.models)

    @property
    def context(self) -> list[str]:
        record, design = self.record, self.record.design
        supports = [result.support for result in record.models[0].per_class.values() if result.support]
        parts = [counted(record.rows, "row")]
        if design.distinct_rows < record.rows:
            parts[0] += f" ({design.distinct_rows:,} distinct)"
        if design.groups:
            parts[0] += f" in {counted(design.groups, 'group')}"
        if self.options.weight:
            parts.append(f"weighted, effective size {design.effective_rows:,.0f}")
        if record.folds:
            parts.append(f"{len(record.folds)} folds pooled")
        if record.positive is not None:
            parts.append(f"positive class {quoted(record.positive)}, {percent(record.baseline.prevalence)} of rows")
        else:
            shares = dict.fromkeys(percent(pick(supports) / design.total_weight) for pick in (min, max))
            kinds = (
                counted(len(record.classes), "label")
                if record.task == "multilabel"
                else f"{len(record.classes):,} classes"
            )
            parts += [
                f"{kinds}, each {' to '.join(shares)} of rows",
                f"{'per-sample' if record.average == 'samples' else record.average} average",
            ]
        return [*parts, record.provenance.time[:10]]

    def reasons(self, models: Iterable[ModelResult], names: Iterable[str]) -> list[str]:
        """Why figures are n/a, one sentence for each reason."""
        names = list(names)
        return _explain(((model.name, name, model.metrics[name]) for model in models for name in names), self.title)

    def class_reasons(self, classes: Iterable[tuple[str, ClassResult]], names: list[str]) -> list[str]:
        cells = ((quoted(label), name, result.metrics[name]) for label, result in classes for name in names)
        return _explain(cells, metrics.title)

    def level_reasons(self, levels: Iterable[Slice], model: ModelResult, names: list[str]) -> list[str]:
        cells = ((quoted(level.level), name, level.models[model.name][name]) for level in levels for name in names)
        which = "this class" if self.record.positive is None else f"the class {quoted(self.record.positive)}"
        return [sentence.replace("this class", which) for sentence in _explain(cells, self.title)]

    @cached_property
    def sections(self) -> dict[str, str]:
        """Those that were asked for and have something to show."""
        record, featured = self.record, self.featured
        has_content = {
            "findings": record.findings or record.requirements,
            "changes": record.previous,
            "curves": any(model.curves for model in featured),
            "thresholds": any(
                model.sweep or any(result.best_f1 for result in model.per_class.values()) for model in featured
            ),
            "errors": any(model.decision.source != "none" for model in featured),
            "calibration": any(
                model.calibration or any(result.calibration for result in model.per_class.values())
                for model in featured
            ),
            "slices": record.slices,
            "folds": record.fold_spreads,
            "learning": self.learning_curves,
        }
        titles = _SECTIONS | ({"comparison": "All metrics"} if len(self.models) == 1 else {})
        if not record.requirements or not record.findings:
            titles["findings"] = "Requirements" if record.requirements else "Findings"
        wanted = self.options.section or titles
        return {name: title for name, title in titles.items() if name in wanted and has_content.get(name, True)}

    @property
    def grouped_findings(self) -> list[tuple[Finding, list[Finding]]]:
        """The first three findings of each code; the last of them carries the rest."""
        by_code: defaultdict[str, list[Finding]] = defaultdict(list)
        for finding in self.record.findings:
            by_code[finding.code].append(finding)
        return [
            (finding, same[3:] if at == 2 else []) for same in by_code.values() for at, finding in enumerate(same[:3])
        ]

    @cached_property
    def doubts(self) -> list[Finding]:
        """They lead page one, since every figure rests on the reading."""
        return [finding for finding in self.record.findings if finding.code == "uncertain_reading"]

    @property
    def to_watch(self) -> list[Finding]:
        """The gravest finding of each kind, in the room that failed requirements leave on page one."""
        first = {finding.code: finding for finding in reversed(self.record.findings) if finding not in self.doubts}
        room = max(3 - sum(not each.passed for each in self.record.requirements), 1)
        return [finding for finding in self.record.findings if first.get(finding.code) is finding][:room]

    def pair_rows(self, pairs: Iterable[Pair]) -> list[tuple[str, str, dict[str, Pair]]]:
        """Every pair of up to five models; of more, the leader against each of the others."""
        position = {model.name: at for at, model in enumerate(self.featured)}
        rows: defaultdict[tuple[str, str], dict[str, Pair]] = defaultdict(dict)
        for pair in pairs:
            if (
                pair.a in position
                and pair.b in position
                and (len(position) <= 5 or self.featured[0].name in (pair.a, pair.b))
            ):
                pair = pair if position[pair.a] < position[pair.b] else _reversed(pair)
                rows[pair.a, pair.b][pair.metric] = pair
        return [(a, b, rows[a, b]) for a, b in sorted(rows, key=lambda names: (position[names[0]], position[names[1]]))]

    def listed_classes(self, model: ModelResult, most: int = LISTED_CLASSES) -> list[tuple[str, ClassResult]]:
        """The classes in the truth or, where there are too many, the model's weakest."""
        present = [(label, result) for label, result in model.per_class.items() if result.support]
        if len(present) <= most:
            return present
        metric = "roc_auc" if model.decision.source == "none" else "f1"
        return sorted(present, key=lambda entry: (entry[1].metrics[metric].value or 0, -entry[1].support))[:most]

    def which_classes(self, model: ModelResult, shown: Sized) -> str:
        one, several = ("label", "labels") if self.record.task == "multilabel" else ("class", "classes")
        whole = len(shown) == sum(bool(result.support) for result in model.per_class.values())
        return f"Each {one} of {model.name}" if whole else f"The {len(shown)} weakest {several} of {model.name}"

    def overlaps(self, model: ModelResult) -> list[tuple[str, Overlap]]:
        found = self.record.errors.overlaps if self.record.errors else []
        return [
            (each.b if each.a == model.name else each.a, each)
            for each in found
            if model.name in (each.a, each.b) and each.either_wrong
        ]

    @property
    def slice_columns(self) -> dict[str, list[Slice]]:
        columns: dict[str, list[Slice]] = {}
        for level in self.record.slices:
            columns.setdefault(level.column, []).append(level)
        return columns

    @property
    def metric_names(self) -> list[str]:
        """For the table of all metrics, without the forms that repeat a plain one."""
        names = self.models[0].metrics
        repeats = {f"{name}_{self.record.average}" for name in names} | {
            "calibration_slope",
            "calibration_in_the_large",
            "exact_match",
            "expected_cost",
        }
        shown = [
            name
            for name in names
            if name not in repeats and any(model.metrics[name].value is not None for model in self.featured)
        ]
        return sorted(shown, key=lambda name: list(METRICS).index(METRICS[name].base))

    @property
    def column_readings(self) -> list[tuple[list[str], str]]:
        """How the columns were read, once for all the inputs that were read alike."""
        alike: defaultdict[str, list[str]] = defaultdict(list)
        for file in self.record.provenance.inputs:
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
            (name, getattr(self.options, name))
            for name in FLAGS
            if getattr(self.options, name) != getattr(defaults, name)
        ]
        return [
            (flag(name), "" if value is True else shlex.quote(str(value)))
            for name, values in chosen
            for value in (values if isinstance(values, tuple) else [values])
        ]


def _explain(cells: Iterable[tuple[str, str, Estimate]], title: Callable[[str], str]) -> list[str]:
    missing: defaultdict[str | None, list[tuple[str, str]]] = defaultdict(list)
    for who, metric, estimate in cells:
        if estimate.value is None:
            missing[estimate.reason].append((who, title(metric)))
    sentences = []
    for reason, where in missing.items():
        names, titles = (dict.fromkeys(part) for part in zip(*where, strict=True))
        sentences.append(f"No {listed(titles, 4, 'or')} for {listed(names, 4)}: {reason}.")
    return sentences


def _reversed(pair: Pair) -> Pair:
    low, high = (None if end is None else -end for end in (pair.high, pair.low))
    return msgspec.structs.replace(pair, a=pair.b, b=pair.a, difference=-pair.difference, low=low, high=high)
