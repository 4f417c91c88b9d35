"""From format 1, which releases 0.1 to 0.3 wrote, to format 2.

Format 1 has its main keys at the labels as given. Release 0.3 added `advised`, with the same keys at the thresholds
that its page one showed, and `standings`, with the deciding metric for new rows. Those become the main keys.
"""

from reportgen.record.codec import Content
from reportgen.record.migrations.format_1_headlines import words_before_the_choice

_NOW_REPEATABLE = ("optimize", "previous", "model_column")
_NOT_RECORDED = dict.fromkeys(("value", "low", "high", "se", "method")) | {"reason": "release 0.3 did not record it"}
_OF_CLASS = ("support", "metrics", "counts", "threshold", "decision")


def migrated(saved: Content) -> Content:
    """Return the record in format 2. `saved` is not changed."""
    record = {key: value for key, value in saved.items() if key != "advised"}
    record["format"] = 2
    record["provenance"] = _provenance(saved["provenance"])
    record["conclusions"] = {
        name: conclusion for name, conclusion in (saved.get("conclusions") or {}).items() if conclusion
    }
    record["recommendation"] = saved.get("recommendation") or _no_recommendation(saved)
    if saved.get("headline") is None:
        record |= words_before_the_choice(saved)
    if saved.get("advised"):
        record |= saved["advised"] | {"models": _advised_models(saved)}
        record["requirements"] = _noted_as_given(record)
    if record["recommendation"].get("choice"):
        record = _as_on_page_one(record, saved)
    record["models"] = [_with_own_point(model) for model in record["models"]]
    return record


def _provenance(saved: Content) -> Content:
    options = dict(saved["options"])
    for name in _NOW_REPEATABLE:
        if not isinstance(options.get(name, []), list):
            options[name] = [] if options[name] is None else [options[name]]
    plan = saved.get("plan") or {"join": None, "flags": [], "doubts": []}
    return saved | {"options": options, "plan": plan, "engine": saved.get("engine") or {"name": "memory"}}


def _no_recommendation(saved: Content) -> Content:
    """Return an undecided recommendation, for release 0.1, which made none."""
    nothing: Content = {"model": None, "threshold": None, "reasons": [], "contenders": [], "not_offered": {}}
    return nothing | {"kind": "undecided", "metric": saved["rank_by"], "unranked": []}


def _as_given(model: Content) -> Content:
    classes = {label: {key: result.get(key) for key in _OF_CLASS} for label, result in model["per_class"].items()}
    return {key: model[key] for key in ("threshold", "decision", "confusion", "metrics")} | {"per_class": classes}


def _advised_models(saved: Content) -> list[Content]:
    advised = {model["name"]: model for model in saved["advised"]["models"]}
    return [_advised(model, advised[model["name"]]) if model["name"] in advised else model for model in saved["models"]]


def _advised(model: Content, advised: Content) -> Content:
    """Return a model with its figures at the advised thresholds.

    Cross-fitted metrics were already those of new rows, so only the counts of such a model change.
    """
    is_cross_fitted = model["decision"]["source"] == "cross_fitted"

    def overlaid(whole: Content, part: Content) -> Content:
        metrics = whole["metrics"] if is_cross_fitted else whole["metrics"] | part["metrics"]
        decision = part["decision"]
        if decision:
            decision = decision | {"source": "tuned"}
        return whole | part | {"metrics": metrics, "decision": decision}

    classes = {label: overlaid(result, advised["per_class"][label]) for label, result in model["per_class"].items()}
    if is_cross_fitted:
        classes = {
            label: result | {"expected_counts": model["per_class"][label]["counts"]}
            for label, result in classes.items()
        }
    return overlaid(model, advised) | {"per_class": classes, "as_given": None if is_cross_fitted else _as_given(model)}


def _noted_as_given(record: Content) -> list[Content]:
    # The gate of 0.3 judged a model at its labels as given, whatever page one advised.
    tuned = [model["name"] for model in record["models"] if model.get("as_given")]

    def noted(rule: Content) -> Content:
        if rule["model"] not in tuned or "open_findings" in rule["rule"]:
            return rule
        return rule | {"note": "; ".join(filter(None, [rule["note"], "judged at its labels as given"]))}

    return list(map(noted, record["requirements"]))


def _as_on_page_one(record: Content, saved: Content) -> Content:
    """Put the deciding metric for new rows into each model, and rank by it."""
    advice = record["recommendation"]
    choice, metric, provenance = advice["choice"], advice["metric"], record["provenance"]
    standings = {standing["model"]: standing for standing in advice["standings"]}
    models = []
    for model in record["models"]:
        standing = standings.get(model["name"])
        if standing and _was_ranked_at_another_threshold(record, model, standing):
            model = _retuned(record, model, standing, metric)
            notice = f"Only the ranking has {model['name']} at its own best threshold. Breakdowns have it as it ran."
            provenance = provenance | {"notices": [*provenance["notices"], notice]}
        if model["name"] == choice["model"]:
            model = _with_value(model, metric, {key: choice[key] for key in ("value", "low", "high")})
        elif standing and not choice["held_equal"] and standing["threshold"] == model["decision"]["printed_threshold"]:
            model = _with_value(model, metric, standing["value"])
        models.append(model)
    if provenance["options"].get("optimize"):  # a limit that the user gave was not another model's rate
        advice = advice | {"choice": choice | {"held_equal": None}}
    moved = {name for name in ("f1", metric) if _values(models, name) != _values(record["models"], name)}
    rankings = record["rankings"] | {name: _reranked(record, models, name) for name in moved}
    return record | {
        "models": models,
        "rankings": rankings,
        "rank_by": metric if metric in rankings else saved["rank_by"],
        "pairs": [pair for pair in record["pairs"] if pair["metric"] not in moved],  # those were as counted
        "recommendation": advice,
        "provenance": provenance,
    }


def _with_value(model: Content, metric: str, estimate: Content) -> Content:
    return model | {"metrics": model["metrics"] | {metric: model["metrics"][metric] | estimate}}


def _values(models: list[Content], metric: str) -> dict[str, float]:
    return {model["name"]: value for model in models if (value := model["metrics"][metric]["value"]) is not None}


def _reranked(record: Content, models: list[Content], metric: str) -> Content:
    advice, values = record["recommendation"], _values(models, metric)
    lower_is_better = metric in ("expected_cost", "hamming_loss", "fpr", "fnr", "lr_negative", "invalid_rate")
    sign = -1 if lower_is_better else record.get("definitions", {}).get(metric, {}).get("direction", 1)
    order = sorted(values, key=lambda name: -sign * values[name])
    ranks = {name: 1 + sum(sign * other > sign * values[name] for other in values.values()) for name in order}
    tied = advice["contenders"] if metric == advice["metric"] else record["rankings"][metric]["tied_with_best"]
    return {
        "order": order,
        "tied_with_best": [name for name in order if name in tied or name == order[0]],
        "ranks": ranks,
    }


def _was_ranked_at_another_threshold(record: Content, model: Content, standing: Content) -> bool:
    # A replaced champion was ranked at its best threshold. The counts there follow from its rates, without runs.
    is_other = standing["threshold"] != model["decision"]["printed_threshold"]
    return is_other and record["task"] == "binary" and not record["runs"]


def _retuned(record: Content, model: Content, standing: Content, metric: str) -> Content:
    positive, rates, share = record["positive"], standing["at_threshold"], record["baseline"]["prevalence"]
    [negative] = (label for label in record["classes"] if label != positive)
    positives, negatives = (model["per_class"][label]["support"] for label in (positive, negative))
    recall = rates["recall"]["value"]
    specificity = (rates["accuracy"]["value"] - share * recall) / (1 - share)
    tp, tn = recall * positives, specificity * negatives
    if isinstance(positives, int):
        tp, tn = round(tp), round(tn)
    fn, fp = positives - tp, negatives - tn
    threshold = standing["threshold"]
    cut: Content = {"threshold": threshold, "decision": {"source": "tuned", "printed_threshold": threshold}}

    def unknown(metrics: Content) -> Content:
        of_labels = record["baseline"]["metrics"].keys() - {"roc_auc"}
        return {name: _NOT_RECORDED if name in of_labels else estimate for name, estimate in metrics.items()}

    def of_class(label: str, known: Content, *cells: float) -> Content:
        result = model["per_class"][label]
        counts = dict(zip(("tn", "fp", "fn", "tp"), cells, strict=True))
        return {**result, "metrics": unknown(result["metrics"]) | known, "counts": counts}

    by_class = {
        positive: of_class(positive, rates, tn, fp, fn, tp) | cut,
        negative: of_class(negative, {}, tp, fn, fp, tn),
    }
    retuned: Content = {
        "metrics": unknown(model["metrics"]) | rates | {metric: standing["value"]},
        "per_class": {label: by_class[label] for label in record["classes"]},
        "confusion": [[tn, fp], [fn, tp]] if record["classes"][1] == positive else [[tp, fn], [fp, tn]],
        "as_given": _as_given(model),
    }
    return model | cut | retuned


def _with_own_point(model: Content) -> Content:
    """Rename the operating point that was in use, which need not be that of page one."""
    note = "as given" if model.get("as_given") else "page one"
    points = [
        point | {"notes": [note if text == "in use" else text for text in point["notes"]]}
        for point in model.get("operating_points") or []
    ]
    return model | {"operating_points": points}


def ranking_as_shown(saved: Content) -> dict[str, list[float]]:
    """Return, for each model, the F1, AUC and deciding metric of the ranking that releases 0.1 to 0.3 laid out."""
    advice = saved.get("recommendation") or {}
    standings = {standing["model"]: standing for standing in advice["standings"]} if advice.get("choice") else {}
    shown = {}
    for model in saved["models"]:
        estimates = {name: model["metrics"][name] for name in ("f1", "roc_auc")}
        if standing := standings.get(model["name"]):
            estimates |= {"f1": standing["at_threshold"]["f1"], advice["metric"]: standing["value"]}
        shown[model["name"]] = [estimate["value"] for estimate in estimates.values() if estimate["value"] is not None]
    return shown
