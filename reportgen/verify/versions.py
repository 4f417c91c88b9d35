"""This module holds what may rightly differ when another version recomputes a report.

Counts, values at the recorded thresholds and areas never may. Whoever changes a method gives it a new name, which
the record keeps beside each figure; that is how this module knows.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from reportgen.metrics.kinds import Recalibration
from reportgen.metrics.registry import BUILT_IN
from reportgen.verify.differences import Difference

_WORDS = ("verdict", "next_step", "message", "action", "advice", "note", "reason", "method", "sentence")
_CONCLUSIONS = (
    "findings",
    "conclusions",
    "recommendation",
    "headline",
    "candidate",
    "tied_with_best",
    "rows_needed",
    "weak_models",
    "clear_loss",
    "new_findings",
    "gone_findings",
)
_UNCERTAINTY = ("low", "high", "se", "p", "p_adjusted")
_FROM_LABELS = (
    "selective",
    "as_sampled",
    "confusion_order",
    "confusion",
    "top_confusions",
    "counts",
    "achieved",
    "held",
)
_ABOUT_ALL_MODELS = (
    "errors",
    "swaps",
    "rankings",
    "leader_loses_to",
    "fold_spreads",
    "slice_gaps",
    "harm",
    "requirements",
    "previous",
)


def _is_within_the_fit(difference: Difference) -> bool:
    """These are fitted step by step, and the last digits depend on where the steps began and ended."""
    fitted = [name for name, metric in BUILT_IN.items() if isinstance(metric.compute, Recalibration)]
    numbers = difference.recorded, difference.fresh
    return (
        any(name in str(part) for name in fitted for part in difference.place)
        and all(isinstance(each, float) for each in numbers)
        and math.isclose(*numbers, rel_tol=5e-4, abs_tol=5e-4)
    )


def _method(holder: dict[str, Any], record: dict[str, Any]) -> str:
    """A gap or a change names no method. Its interval is made from those of its model's metric."""
    for model in record["models"] if "method" not in holder else ():
        if model["name"] == holder.get("model"):
            return model["metrics"].get(holder.get("metric"), {}).get("method") or ""
    return holder.get("method") or ""


@dataclass(frozen=True)
class AllowedChanges:
    recorded: dict[str, Any]
    fresh: dict[str, Any]

    def reason(self, difference: Difference) -> str | None:
        """Return what could not be checked and why, or is None if the figure should have been the same."""
        place, key = difference.place, next(part for part in reversed(difference.place) if isinstance(part, str))
        if key in _WORDS or place[0] in _CONCLUSIONS or key in _CONCLUSIONS:
            return "the findings, ties and wording, whose rules may have changed"
        if self._was_not_computed(difference):
            return "figures that the report lacks and this version gives, since it reads more"
        if self._is_first_release and place[:2] == ("errors", "shared") and self.recorded["task"] != "binary":
            return "the most confident errors, which are now ranked by the confidence in the wrong answer"
        if "calibration" in place and "steps" in place and self.recorded["provenance"].get("engine"):
            return "which steps of a calibration curve are listed, since rounding can part two equal ones"
        if "selective" in place and "target" in place and self._is_before_the_choice:
            return "the cut-off for a target accuracy, which must now clearly reach it"
        if self._has_other_periods and (place[0] == "periods" or "worst_period" in str(place[:2])):
            return "the periods, which are now weeks where that gives few enough"
        if place[0] == "swaps" and self.recorded["candidate"] != self.fresh["candidate"]:
            return "the swaps, which are now of another candidate"
        if key == "confusion" and difference.recorded is None:
            return "confusion matrices that the report lacks, since more classes now get one"
        if "cross_fitted_f1" in place or "usual_range" in place or self._rests_on_a_split(difference):
            return "cross-fitted figures and the stability of thresholds, whose random split has changed"
        if _is_within_the_fit(difference):
            return "calibration slopes and intercepts past three decimals, whose iteration may have changed"
        if key in _UNCERTAINTY and (self._method_changed(difference) or "calibration" in place):
            return "some intervals and tests, whose method or random draws have changed"
        if (
            self._is_first_release
            and place[0] in ("slice_gaps", "pairs", "fold_pairs", "fold_spreads")
            and (place[0] == "slice_gaps" or key == "entries")
        ):
            return "which pairs, gaps and spreads are listed, since small levels and the user's goal count differently"
        if place[0] in ("pairs", "fold_pairs") and len(place) == 2 and difference.fresh is None:
            return "pairs that are no longer listed, since another model leads"
        if place[0] == "baseline" and difference.fresh is None and self.fresh["design"]["absent_classes"]:
            return "the baseline's areas, which are now undefined where the truth has one class"
        if place[0] == "requirements" and self._rule_may_differ(difference):
            return "rules on an interval or on another candidate, since methods have changed"
        return None

    def _method_changed(self, difference: Difference) -> bool:
        old, new = map(_method, difference.holders[0], (self.recorded, self.fresh))
        # The draws of the bootstrap, and its pools, follow the rows' random order.
        if old != new or "bootstrap" in old or difference.recorded is None:
            return True
        if difference.place[0] not in ("pairs", "fold_pairs"):
            return False
        # Version 0.1 let the interval of a difference have no width, or pass its possible range.
        pair = difference.holders[0][0]
        unchanged = old == "DeLong" and pair["low"] is not None and -1 <= pair["low"] < pair["high"] <= 1
        return difference.place[-1] != "p" and not unchanged and (self._is_first_release or old == "exact McNemar")

    @property
    def _is_first_release(self) -> bool:
        return "recommendation" not in self.recorded

    @property
    def _is_before_the_choice(self) -> bool:
        return "headline" not in self.recorded

    @cached_property
    def _has_other_periods(self) -> bool:
        old, new = ([each["period"] for each in record.get("periods", [])] for record in (self.recorded, self.fresh))
        return self._is_before_the_choice and old != new and all(each.startswith("week of") for each in new)

    def _rule_may_differ(self, difference: Difference) -> bool:
        rule = str(difference.place[1:2])
        return (
            any(part in rule for part in (".low", ".high", "open_findings"))
            or self.recorded["candidate"] != self.fresh["candidate"]
        )

    @cached_property
    def _cross_fitted(self) -> set[str]:
        return {model["name"] for model in self.recorded["models"] if model["decision"]["source"] == "cross_fitted"}

    @cached_property
    def _newly_labelled(self) -> set[str]:
        now = {model["name"] for model in self.fresh["models"] if model["decision"]["source"] != "none"}
        return {model["name"] for model in self.recorded["models"] if model["decision"]["source"] == "none"} & now

    def _was_not_computed(self, difference: Difference) -> bool:
        """Version 0.1 gave two logits no labels."""
        whose = self._follows_labels(difference, self._newly_labelled)
        return whose or (bool(self._newly_labelled) and difference.place[-1] in ("rank_by", "source", "entries"))

    def _rests_on_a_split(self, difference: Difference) -> bool:
        return self._follows_labels(difference, self._cross_fitted)

    def _follows_labels(self, difference: Difference, models: set[str]) -> bool:
        words = {word for part in difference.place for word in str(part).strip("[]").split(", ")}
        names = {str(part).removeprefix("[").removesuffix("]") for part in difference.place} | words
        if not models or any(word in BUILT_IN and BUILT_IN[word].needs != "labels" for word in words):
            return False
        if words & {*_ABOUT_ALL_MODELS, "pairs", "fold_pairs"}:
            return True
        return (
            bool(names & models)
            and bool(words & {*_FROM_LABELS, *BUILT_IN})
            and "sweep" not in words
            and "operating_points" not in words
        )
