"""What the checks and the verdict look at, and what a check returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from reportgen import metrics
from reportgen.analysis.baseline import Trivial
from reportgen.analysis.models import Judged
from reportgen.analysis.ranking import Contest
from reportgen.analysis.slices import WeakSpot
from reportgen.options import Options
from reportgen.predictions import Predictions, Validation
from reportgen.record.schema import ReadingDoubt
from reportgen.wording import constant_answer

FEW_EVENTS = 20


@dataclass(frozen=True)
class Case:
    data: Predictions
    options: Options
    ranked: Sequence[Judged]  # best first
    trivial: Trivial
    contests: dict[str, Contest]
    weak: Sequence[WeakSpot]
    validation: Validation | None
    doubts: Sequence[ReadingDoubt]

    @property
    def alpha(self) -> float:
        return 1 - self.options.confidence

    @property
    def baseline_answer(self) -> str:
        return constant_answer(self.trivial.result.answer, self.data.task == "multilabel")

    def title(self, metric: str) -> str:
        return metrics.title(metric, None if self.data.task == "binary" else self.options.average)

    def scarcest(self) -> tuple[str, float]:
        """The class in the truth that has the fewest independent rows, and how many."""
        data = self.data
        counts = [
            (name, size.positive_units)
            for size, name in zip(data.sides, data.classes, strict=True)
            if size.positive_units or data.task == "binary"
        ]
        return min(counts, key=lambda entry: entry[1])


@dataclass(frozen=True)
class Hit:
    model: str | None
    message: str
    action: str
    evidence: dict[str, float | None] = field(default_factory=dict)
