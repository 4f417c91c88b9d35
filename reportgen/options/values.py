"""The options of one report, and what follows from them."""

import math
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from reportgen._util.errors import InputError
from reportgen._util.wording import quoted
from reportgen.metrics.kinds import Task
from reportgen.metrics.own import name_in
from reportgen.metrics.registry import Registry
from reportgen.options.goals import Goal, parse_goal
from reportgen.options.table import FLAGS, ModelNote, OptionTable, flag

EVERY_COLUMN = "all"


@dataclass(frozen=True, kw_only=True)
class Options(OptionTable):
    metrics: Registry = field(default_factory=Registry, compare=False)
    class_names: tuple[str, ...] = ()  # of the classes 0, 1, 2, ..., once the reading has found the truth to be numbers

    @property
    def asks_for_thresholds(self) -> bool:
        """Whether the user asks for tuning. Validation rows do so too, unless they serve a target accuracy."""
        return bool(self.optimize or (self.validation and self.target_accuracy is None))

    @property
    def goal(self) -> Goal:
        """What free thresholds are tuned for: --optimize, or else the ranking's metric, the costs or F1."""
        if self.optimize:
            return parse_goal(self.optimize, self.metrics)
        if self.rank_by and self.metrics[self.rank_by].has_a_best_threshold:
            return Goal(self.rank_by)
        return Goal("f1" if self.cost_fp is None else "expected_cost")

    @property
    def asked_metrics(self) -> list[str]:
        return list(map(name_in, self.metric))

    @property
    def cost_columns(self) -> dict[str, str]:
        """The costs that name a column, by option."""
        costs = {"cost_fp": self.cost_fp, "cost_fn": self.cost_fn}
        return {name: cost for name, cost in costs.items() if isinstance(cost, str)}

    @property
    def fixed_costs(self) -> tuple[float, float] | None:
        """The costs of a false alarm and of a miss, where they are the same in every row."""
        if self.cost_fp is None or self.cost_columns:
            return None
        return float(self.cost_fp), float(self.cost_fn or 0)

    @property
    def reference_levels(self) -> dict[str, str | None]:
        """Each protected column, with the level that was named for it."""
        levels = {}
        for text in self.protected:
            column, _, level = text.partition("=")
            levels[column.strip()] = level.strip() or None
        return levels

    @property
    def divisions(self) -> list[tuple[str, str]]:
        """The columns whose levels divide the rows, each after the option that names it."""
        named = {"slice": self.slice, "protected": self.reference_levels, "time": [self.time] if self.time else []}
        return [(option, column) for option, columns in named.items() for column in columns]

    @property
    def named_features(self) -> list[str]:
        return [name for name in self.features if name != EVERY_COLUMN]

    @property
    def preference(self) -> tuple[str, str]:
        """The number that --prefer names, and whether the lowest or the highest is preferred."""
        match = re.fullmatch(r"(?si)(.*?)\s*(?:=\s*(min|max))?", self.prefer or "")
        assert match is not None
        key, direction = match.groups(default="min")
        return key, "highest" if direction.lower() == "max" else "lowest"

    @property
    def number_keys(self) -> list[str]:
        """The names of the numbers in [models]."""
        return list(dict.fromkeys(key for note in self.models.values() for key in note.numbers))

    def number(self, model: str, key: str) -> float | None:
        return self.models.get(model, ModelNote()).numbers.get(key)

    def settings_of(self, metric: str) -> tuple[float, ...] | None:
        """Return the values of the options that a metric needs, or None if one is not given."""
        values = tuple(getattr(self, setting) for setting in self.metrics[metric].settings)
        return None if any(value is None or value is False for value in values) else values

    def metrics_for(self, task: Task) -> list[str]:
        """Return the metrics that every record of this task holds."""
        return [
            name
            for name, metric in self.metrics.items()
            if task in metric.tasks and not metric.on_request and self.settings_of(name) is not None
        ]

    def form(self, metric: str) -> tuple[str, str]:
        return self.metrics[metric].form(self.average)


def with_combinations(options: Options, numbers: Mapping[str, dict[str, float]]) -> Options:
    """Return the options with each combination's numbers in [models]."""
    notes = {name: ModelNote(numbers=costs) for name, costs in numbers.items() if costs}
    return replace(options, models=notes | options.models)


def thresholds(options: Options) -> dict[str | None, float]:
    """Return the given thresholds by model. The key None holds the one for all models."""
    given: dict[str | None, float] = {}
    for text in options.threshold:
        model, _, written = text.rpartition("=")
        try:
            value = float(written)
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise InputError(f"--threshold {quoted(text)}: this is not a number. Write 0.4, or MODEL=0.4.")
        if given.setdefault(model or None, value) != value:
            raise InputError(f"--threshold: {quoted(model) if model else 'every model'} has two values. Give one.")
    return given


def pairs(options: Options, name: str) -> list[tuple[str, str]]:
    """Return the two sides of each --where or --map. A class such as <=50K keeps its own equals sign."""
    split = []
    for text in getattr(options, name):
        sides = re.fullmatch(r"(.*?[^<>=!]|[<>]?=[^=]+)=(.*)", text, re.DOTALL)
        if not sides or (name == "map" and not sides[2].strip()):
            example = "split=test" if name == "where" else "LABEL_1=spam"
            raise InputError(f"{flag(name)} {quoted(text)}: write it as {FLAGS[name].metavar}, such as {example}.")
        split.append((sides[1].strip(), sides[2].strip()))
    return split


def typed(name: str, *values: object) -> str:
    """Return a flag with each of these values, as one would type it in a shell."""
    flags = []
    for text in map(str, values):
        separator = "=" if text.startswith("-") else " "  # or the value would pass for a flag
        flags.append(f"{flag(name)}{separator}{shlex.quote(text)}")
    return " ".join(flags)
