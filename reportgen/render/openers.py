"""The sentence that opens each section: what its numbers support."""

from collections.abc import Callable

from reportgen.record.schema import LearningCurve
from reportgen.render.view import View
from reportgen.wording import agree, amount, counted, listed, number, percent, quoted


def findings(view: View) -> str:
    record, parts = view.record, []
    if rules := record.requirements:
        passed = sum(rule.passed for rule in rules)
        every, none = {1: ("the requirement", ""), 2: ("both requirements", "neither requirement")}.get(
            len(rules), (f"all {len(rules)} requirements", f"none of the {len(rules)} requirements")
        )
        share = every if passed == len(rules) else f"{passed} of the {len(rules)} requirements" if passed else none
        parts.append(f"{rules[0].model} meets {share}." if share else f"{rules[0].model} fails the requirement.")
    if count := len(record.findings):
        critical = sum(finding.severity == "critical" for finding in record.findings)
        gravity = (
            (", and it is critical" if critical else "") if count == 1 else f", {critical or 'none'} of them critical"
        )
        parts.append(f"The checks raised {counted(count, 'finding')}{gravity}.")
    return " ".join(parts)


def comparison(view: View) -> str:
    if len(view.models) == 1:
        return f"Every figure for {view.models[0].name}, with its {view.level} interval."
    outcomes = {
        view.title(metric): [view.is_clear(pair) for pair in pairs]
        for metric in view.ranked_headline
        if (pairs := [pair for pair in view.record.pairs if pair.metric == metric])
    }
    if not outcomes:
        return "No two models have a value of the same metric, so none can be compared in pairs."
    clear = [title for title, found in outcomes.items() if any(found)]
    unclear = listed((title for title in outcomes if title not in clear), conjunction="or")
    two = len(view.models) == 2
    if not clear:
        text = f"{'The two models do not' if two else 'No two models'} differ clearly on {unclear}."
    else:
        shares = (f"{_share_of_pairs(outcomes[title])} on {title}" for title in clear)
        text = (
            f"The two models differ clearly on {listed(clear)}"
            if two
            else f"The difference is clear for {listed(shares)}"
        )
        text += f", but {'not' if two else 'for no pair'} on {unclear}." if unclear else "."
    if ruled_out := _ruled_out_without_a_clear_pair(view):
        text += (
            f" Page one can still rule out {listed(ruled_out, 3)} on {view.title(view.ranked_headline[0])}: it adjusts"
            " for one model’s comparisons, not for all pairs."
        )
    if (needed := view.record.rows_needed) and needed.rows:
        gap = number(abs(needed.difference), view.places(needed.metric))
        text += (
            f" If the gap of {gap} between {needed.a} and {needed.b} is real, about {needed.rows:,} test rows would"
            " probably show it."
        )
    return text


def _ruled_out_without_a_clear_pair(view: View) -> list[str]:
    """Where page one and the table of pairs would seem to disagree."""
    metric = view.ranked_headline[0]
    beaten = {pair.b for pair in view.record.pairs if pair.metric == metric and view.is_clear(pair)}
    ranking = view.record.rankings[metric]
    return [name for name in ranking.order if name not in beaten and name not in ranking.tied_with_best]


def _share_of_pairs(clear: list[bool]) -> str:
    if len(clear) == 1:
        return "the one pair"
    return f"{'all' if all(clear) else f'{sum(clear):,} of the'} {len(clear):,} pairs"


def changes(view: View) -> str:
    previous = view.record.previous
    assert previous is not None
    since = f"report {previous.id} of {previous.created[:10]}"
    if not previous.same_test_set:
        return (
            f"The test set is not the same as in {since} ({counted(previous.rows, 'row')} then), so a change may come"
            " from the rows rather than the models."
        )
    if previous.matched_by_ids:
        return f"The test set is the same as in {since}: the same ids with the same true labels."
    return f"The test set has the same true labels as in {since}; without ids, the rows themselves cannot be matched."


def curves(view: View) -> str:
    def best(metric: str) -> tuple[str, str]:
        values = {model.name: value for model in view.models if (value := model.metrics[metric].value) is not None}
        top = max(values.values(), default=0)
        return listed((name for name, value in values.items() if value > top - 1e-12), 3), number(top)

    (by_auc, auc), (by_precision, precision) = best("roc_auc"), best("average_precision")
    chance = f"Guessing would give 0.500 and {number(view.record.baseline.prevalence)} respectively."
    if len(view.record.rankings["roc_auc"].order) <= 1:
        return f"{by_precision} has an AUC of {auc} and an average precision of {precision}. {chance}"
    if by_auc == by_precision:
        return f"The highest AUC ({auc}) and average precision ({precision}) belong to {by_auc}. {chance}"
    return (
        f"The highest AUC ({auc}) belongs to {by_auc}, and the highest average precision ({precision}) to"
        f" {by_precision}. {chance}"
    )


def thresholds(view: View) -> str:
    sources, goal = {model.decision.source for model in view.featured}, view.options.goal
    aim = {"f1": "the highest F1", "youden": "the highest Youden’s J", "cost": "the lowest cost"}.get(
        (goal or "").lower(), goal
    )
    if view.record.task == "multiclass":
        return (
            "With one answer for each row, no threshold is in use. This is how each class would fare against the rest"
            " with a threshold of its own."
        )
    if "validation" in sources:
        return f"Each threshold was chosen for {aim} on the validation rows, and is judged here on the test rows."
    if "cross_fitted" in sources:
        return (
            f"Each threshold was chosen for {aim} on all the rows. The figures are cross-fitted: a row is judged by a"
            " threshold chosen without it."
        )
    if held_back := [finding.model or "" for finding in view.record.findings if finding.code == "poor_threshold"]:
        return f"{listed(held_back)} would do clearly better at another threshold."
    if sources <= {"none"}:
        return "No threshold was given, so this shows what each would give."
    return "Nothing on these rows shows that another threshold would raise F1 by much."


def errors(view: View) -> str:
    record, model = view.record, view.labelled_focus
    assert record.errors is not None
    weight = " (by weight)" if view.options.weight else ""
    if record.positive is not None:
        counts = model.per_class[record.positive].counts or {}
        missed, positives = amount(counts["fn"]), amount(counts["fn"] + counts["tp"])
        alarms = f"{amount(counts['fp'])} false {'alarm' if counts['fp'] == 1 else 'alarms'}"
        text = (
            f"For the class {quoted(record.positive)}, {model.name} misses {missed} of {positives} and raises"
            f" {alarms}{weight}."
        )
    elif record.task == "multilabel":
        text = f"{model.name} gets {percent(model.metrics['hamming_loss'].value)} of the single labels wrong."
    elif model.top_confusions:
        top = model.top_confusions[0]
        text = (
            f"{model.name} most often takes {quoted(top.actual)} for {quoted(top.predicted)}: {percent(top.share)} of"
            " that class’s rows."
        )
    else:
        text = f"{model.name} makes no error on these rows."
    if (count := len(record.errors.models)) > 1:
        every, shared = "both models" if count == 2 else f"all {count} models", record.errors.all_wrong
        if not shared:
            return f"{text} On no row are {every} wrong."
        share = percent(shared / record.design.total_weight)
        rows = f"{share} of the rows" if weight else f"{counted(int(shared), 'row')} ({share})"
        text += f" {every.capitalize()} are wrong on {'' if shared == 1 else 'the same '}{rows}."
    return text


def calibration(view: View) -> str:
    off = [finding.model or "" for finding in view.record.findings if finding.code == "miscalibrated"]
    if off:
        return (
            f"The probabilities of {listed(off)} stray from the observed rates by enough to matter, and by more than"
            " chance."
        )
    return "No model is flagged as miscalibrated, which takes a gap from the observed rates that is large and clear."


def slices(view: View) -> str:
    leader, levels = view.models[0].name, view.record.slices
    weak = [f"{level.column} is {level.level}" for level in levels if level.weak_models]
    who = [model.name for model in view.models if any(model.name in level.weak_models for level in levels)]
    text = "No level is clearly weaker than the rest, allowing for its mix of classes."
    if weak:
        text = f"{listed(who, 4)} {agree(len(who), 'does', 'do')} clearly worse where {listed(weak, 4, 'or')}."
    if len(view.models) == 1:
        return text
    lost, clearly = (
        sum(level.leader_loses_to is not None for level in levels),
        sum(level.clear_loss for level in levels),
    )
    if not lost:
        return f"{text} No model overtakes {leader} on {view.title(view.record.rank_by)} in any level."
    margin = (
        f"clearly so in {clearly}" if clearly else f"{agree(lost, 'by no', 'never by')} more than chance would explain"
    )
    return (
        f"{text} Another model is ahead of {leader} on {view.title(view.record.rank_by)} in {lost} of"
        f" {counted(len(levels), 'level')}, {margin}."
    )


def folds(view: View) -> str:
    first = view.record.fold_spreads[0]
    wins = f", and wins {first.wins or 'none'} of them" if len(view.models) > 1 else ""
    return (
        f"Across {first.folds} folds, {first.model} has {view.title(first.metric)} from {number(first.lowest)} to"
        f" {number(first.highest)}{wins}. The rest of this report pools the folds."
    )


def learning(view: View) -> str:
    shown: list[LearningCurve] = view.learning_curves
    more = "Longer training" if shown[0].axis == "epoch" else "More data"
    outlooks = {
        "improving": "should help",
        "plateau": "is unlikely to help",
        "worsening": "hurts",
    }
    names = {
        verdict: [curve.model for curve in shown if curve.verdict == verdict] for verdict in (*outlooks, "unclear")
    }
    parts = [f"{outlook} {listed(names[verdict])}" for verdict, outlook in outlooks.items() if names[verdict]]
    sentences = [f"{more} {'; it '.join(parts)}."] if parts else []
    if names["unclear"]:
        sentences.append(
            f"The curves do not settle whether {more.lower()} would help {listed(names['unclear'], 5, 'or')}."
        )
    return " ".join(sentences)


def data(view: View) -> str:
    record, dropped = view.record, view.record.provenance.rows_dropped
    who = f"{record.models[0].name} is judged on" if len(record.models) == 1 else "Every model is judged on the same"
    return f"{who} {counted(record.rows, 'row')}; " + (
        f"{counted(dropped, 'incomplete row')} {agree(dropped, 'was', 'were')} dropped."
        if dropped
        else "none was dropped as incomplete."
    )


def methods(view: View) -> str:
    return (
        f"Intervals are at the {view.level} level. They cover the sampling of the test rows, not retraining, another"
        " seed or a shift in the data."
    )


OPENERS: dict[str, Callable[[View], str]] = {
    opener.__name__: opener
    for opener in (
        findings,
        comparison,
        changes,
        curves,
        thresholds,
        errors,
        calibration,
        slices,
        folds,
        learning,
        data,
        methods,
    )
}
