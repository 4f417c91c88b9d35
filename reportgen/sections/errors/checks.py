"""The findings whose evidence is in this section."""

from collections.abc import Iterator

from reportgen.engine.summaries import ModelSummary
from reportgen.review.context import BROKEN, Check, Observation, Review
from reportgen.stats.proportions import FP, TP
from reportgen.wording import agree, counted, listed, percent, quoted, shortened


def constant_model(review: Review) -> Iterator[Observation]:
    rows = review.facts.rows

    def is_constant(each: ModelSummary) -> bool:
        traits = review.engine.traits(each.name)
        # A leader that is the baseline itself is reported as that.
        return rows > 1 and traits.constant and not (traits.saves_baseline and each is review.ranked[0])

    for name, subject, each in review.faulty(is_constant):
        yield Observation(
            name,
            f"{subject} gives the same {'answer' if each.output == 'labels' else 'score'} for all {rows:,} rows.",
            "Check that it trained, and that the right column was saved.",
            {"rows": rows},
        )


def invalid_answers(review: Review) -> Iterator[Observation]:
    for each in (each for each in review.ranked if each.invalid):
        rows, rate = sum(each.invalid.values()), each.measures["invalid_rate"].value
        examples = listed((quoted(shortened(text, 40)) for text in each.invalid), 4)
        yield Observation(
            each.name,
            f"{each.name} gives an answer that is no class on {counted(rows, 'row')} ({percent(rate)}):"
            f" {examples}. These count as wrong.",
            "If such an answer stands for a class, rename it with --map FROM=TO.",
            {"rows": rows, "invalid_rate": rate},
        )


def never_predicted(review: Review) -> Iterator[Observation]:
    for each in review.ranked:
        ignored = {
            label: float(support)
            for label, support, cells in zip(review.facts.classes, review.facts.support, each.cells, strict=False)
            if support and not cells.sums[TP] + cells.sums[FP]
        }
        if ignored:
            share = sum(ignored.values()) / float(review.facts.support.sum())
            yield Observation(
                each.name,
                f"{each.name} never predicts {listed(map(quoted, ignored), 5, 'or')}, which"
                f" {agree(len(ignored), 'is', 'are')} {percent(share)} of the true labels.",
                (
                    "Check its training data and its threshold for those classes."
                    if len(ignored) > 1
                    else "Check its training data and its threshold for that class."
                ),
                {"classes": len(ignored), "share": share},
            )


CHECKS = (
    Check(constant_model, "critical", 20),
    Check(invalid_answers, "warning", 75),
    Check(never_predicted, "warning", 110, (*BROKEN, "poor_threshold", "no_better_than_baseline")),
)
