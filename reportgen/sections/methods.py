"""How were the figures computed, and what do they leave out?"""

from __future__ import annotations

from collections.abc import Iterator
from decimal import ROUND_UP, Context

from reportgen._util.wording import listed, paragraphs
from reportgen.document.blocks import (
    Block,
    Facts,
    Paragraph,
    Span,
)
from reportgen.sections.page import Page
from reportgen.sections.section import SectionSpec

_TERMS = {
    "Threshold": "The score from which a case is flagged.",
    "Recall": "The share of the positives that are caught.",
    "Precision": "The share of the alarms that are right.",
    "False alarm rate": "The share of the other rows that are flagged.",
    "Specificity": "1 less the false alarm rate.",
    "NPV": "Of the rows not flagged, the share that are rightly passed.",
    "Balanced accuracy": "The mean of each class’s recall.",
    "MCC": "The correlation between answers and truth.",
    "Cohen’s kappa": "Agreement with the truth, beyond chance.",
    "Average precision": "The area under the precision–recall curve.",
    "Log loss": "How surprised the model is by the truth.",
    "Brier score": "The mean squared error of the probabilities.",
    "Hamming loss": "The share of single labels that are wrong.",
    "Champion": "The model in use now.",
}


def title(_: Page) -> str:
    return "Methods and terms"


def opener(page: Page) -> str:
    trained_once = [model.name for model in page.models if page.retrained and model.name not in page.retrained]
    covered = " and retraining, not" if page.retrained else ", not retraining, another seed or"
    but = f" Retraining is not covered for {listed(trained_once, 4, 'or')}." if trained_once else ""
    return (
        f"Intervals are at the {page.level} level. They cover the sampling of the test rows{covered} a"
        f" shift in the data.{but}"
    )


def blocks(page: Page) -> Iterator[Block]:
    yield from (Paragraph([Span(part, "verbatim")]) for part in paragraphs(page.options.limitations))
    yield Facts(list(_in_short(page)))
    yield Facts(list(_in_full(page)), detail="full")
    yield Facts(list(_TERMS.items()), only_if_used=True)


def _in_short(page: Page) -> Iterator[tuple[str, str]]:
    yield (
        "Limits",
        (
            "F1 ignores the rows rightly passed and what errors cost, and moves with the share of positives. A tie"
            " means that these rows cannot separate the models. The report cannot tell whether they were kept out of"
            " training, and certifies no compliance."
        ),
    )
    if page.choice and len(page.models) > 1:
        is_fixed = page.choice.source in ("given", "saved", "argmax")
        yield (
            "The choice",
            f"Models are compared on the same rows. The possible loss on page one is a {page.level} bound over the"
            f" other models{', with its labels as they are' if is_fixed else ' and thresholds'}.",
        )
    engine = page.record.provenance.engine
    if any(combination.chosen_on == "cross_fitted" for combination in page.record.combinations):
        yield (
            "Combinations",
            "Each fifth of the rows is scored by a combination that the other rows chose. The decision file holds the"
            " one that all rows chose, so its answers on these rows differ a little.",
        )
    if engine and engine.name != "memory":
        areas = "So are the areas."
        if engine.roc_auc_error or engine.average_precision_error:
            areas = (
                f"Binning moved no AUC by more than {_at_most(engine.roc_auc_error)} and no average precision by more"
                f" than {_at_most(engine.average_precision_error)}."
            )
        how = "read in batches" if engine.name == "stream" else "measured on Spark"
        yield "Engine", f"The rows were {how}, and the scores were binned. Figures at a threshold are exact. {areas}"
    if page.choice and not page.finding("no_better_than_baseline"):
        faults = _faults_ruled_out(page)
        if faults:
            yield "Checked", f"{page.subject.name} shows no sign of {listed(faults, 9, 'or')}."


def _faults_ruled_out(page: Page) -> list[str]:
    """Return the faults that the subject could be checked for, and that no check found."""
    checked = {"suspiciously_perfect": "a result too good to be true"}
    if page.subject.output != "labels":
        checked["reversed_scores"] = "reversed scores"
    if page.subject.calibration and not page.finding("suspiciously_perfect"):
        checked["miscalibrated"] = "clear miscalibration"
    if page.subject.shift:
        checked["population_shift"] = "a large shift in the scores"
    return [fault for code, fault in checked.items() if not page.finding(code)]


def _at_most(bound: float) -> str:
    """Word a bound to one digit, rounded up so that it still holds."""
    return f"{Context(1, ROUND_UP).create_decimal(bound):f}"


def _in_full(page: Page) -> Iterator[tuple[str, str]]:
    record, options = page.record, page.options
    formulas = (
        "Precision = TP / (TP + FP). Recall = TP / (TP + FN). F1 = 2TP / (2TP + FP + FN). In AUC, a tie counts as half."
    )
    if record.task != "binary":
        formulas += " Averages run over the classes in the truth; a class that is never predicted has precision 0."
    yield "Formulas", formulas

    intervals = (
        "Wilson’s for proportions, and for F1 on J = TP / (TP + FP + FN), mapped by 2J / (1 + J). Others take"
        f" the same shape from a variance: that of {options.resamples:,} bootstrap draws for counts, and that of"
        " each row’s influence for scores (DeLong’s, for one AUC). Log loss has a gamma interval, and the"
        " calibration fits normal ones. Tuned thresholds add their own variation."
    )
    if options.run:
        intervals += " The variance between runs is added to that of the rows."
    if options.weight or options.group or record.design.distinct_rows < record.rows:
        intervals += " Weights, groups and repeated rows enter through the effective sample size."
    yield "Intervals", intervals

    tests = []
    for method in sorted({pair.method for pair in record.pairs}):
        metrics = dict.fromkeys(pair.metric for pair in record.pairs if pair.method == method)
        tests.append(f"{method} for {listed(page.titles(metrics))}")
    if tests:
        comparisons = (
            f"Differences are paired: {'; '.join(tests)}. A model could be the best unless a rival beats it under a"
            " max-t bound. It is called clearly worse only after Holm’s adjustment over all pairs."
        )
        if record.fold_pairs:
            comparisons += " The corrected test on the folds must agree."
        yield "Comparisons", comparisons


SECTION = SectionSpec("methods", title, opener, blocks)
