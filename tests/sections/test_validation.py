"""What a validator files: bands, swap sets, stability, time, fairness and prevalence."""

import numpy as np
import pandas as pd
import pytest
from agreement import disagreements, with_design
from fairlearn.metrics import MetricFrame, false_positive_rate, selection_rate, true_positive_rate
from helpers import SAMPLES, binary, calibrated, codes, labels_of, model, multiclass, record, refusal, run, saved, value
from pytest import approx
from scipy.special import expit
from scipy.stats import ks_2samp
from sklearn import metrics
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import reportgen

TABLE = with_design(binary(3000, good=2, fair=1.2))
TABLE["sex"] = np.where(TABLE.patient % 3, "m", "f")
MODELS = {"score": ["good", "fair"]}
Y, GOOD = TABLE.y_true.to_numpy(), TABLE.good.to_numpy()


def sentence(found, section):
    return found["conclusions"][section]["sentence"]


@pytest.mark.parametrize("scores", [GOOD, GOOD.round(1), 1 - GOOD])
def test_gini_ks_and_likelihood_ratios(scores):
    found = record({"m": scores}, truth=Y, threshold=0.5)
    assert value(found, "gini") == approx(2 * metrics.roc_auc_score(Y, scores) - 1)
    assert value(found, "ks") == approx(ks_2samp(scores[Y == 1], scores[Y == 0]).statistic)
    flagged = scores >= model(found)["ks_threshold"]
    assert abs(flagged[Y == 1].mean() - flagged[Y == 0].mean()) == approx(value(found, "ks"))
    assert (value(found, "lr_positive"), value(found, "lr_negative")) == approx(
        metrics.class_likelihood_ratios(Y, scores >= 0.5)
    )
    own, counts = model(found)["metrics"], model(found)["per_class"]["1"]["counts"]
    assert own["gini"]["low"] == approx(2 * own["roc_auc"]["low"] - 1)
    by_logs = confint_proportions_2indep(counts["tp"], Y.sum(), counts["fp"], (1 - Y).sum(), "log", "ratio")
    assert (own["lr_positive"]["low"], own["lr_positive"]["high"]) == approx(by_logs, rel=0.01)


@pytest.mark.parametrize("weight", [None, TABLE.w.to_numpy()])
@pytest.mark.parametrize("scores", [GOOD, GOOD.round(1)])
def test_bands_keep_ties_together(scores, weight):
    bands, weights = (
        model(record({"m": scores}, truth=Y, weight=weight))["bands"],
        np.ones(3000) if weight is None else weight,
    )
    above = np.zeros(3000, bool)
    for band in bands:
        rows = (scores >= band["threshold"]) & ~above
        above |= rows
        assert (band["rows"], band["positives"]) == approx((weights[rows].sum(), (weights * Y)[rows].sum()))
        assert band["predicted"] == approx(np.average(scores[rows], weights=weights[rows]))
        assert band["capture"] == approx((weights * Y)[above].sum() / (weights * Y).sum())
        assert band["lift"] == approx(np.average(Y[above], weights=weights[above]) / np.average(Y, weights=weights))
        if weight is None:
            expected = proportion_confint(Y[rows].sum(), rows.sum(), method="wilson")
            assert (band["observed"]["low"], band["observed"]["high"]) == approx(expected)
    assert above.all()
    if scores is GOOD:
        assert [band["rows"] for band in bands] == approx(
            [weights.sum() / 10] * 10, abs=weights.max() * (weight is not None)
        )


def test_a_break_in_the_order_is_named():
    assert "No band" in sentence(record({"m": GOOD}, truth=Y), "bands")
    hidden = np.where(
        (np.argsort(np.argsort(GOOD)) < 600) & (np.argsort(np.argsort(GOOD)) >= 300), np.arange(3000) % 3 == 0, Y
    )
    assert "breaks at band 9," in sentence(record({"m": GOOD}, truth=hidden), "bands")


def test_a_specificity_goal_mirrors_a_false_alarm_goal():
    ours, theirs = (record(TABLE, optimize=goal, **MODELS) for goal in ("specificity>=0.9", "fpr<=0.1"))
    assert model(ours)["threshold"] == model(theirs)["threshold"]
    assert value(ours, "specificity") == approx(1 - value(theirs, "fpr"))
    assert ours["recommendation"]["metric"] == "recall"


@pytest.mark.parametrize("options", [{}, {"champion": "fair"}, {"prevalence": 0.02, "champion": "fair"}])
def test_the_swap_set(options):
    found = record(TABLE, **MODELS, **options)
    (swap,), new, old = found["swaps"], labels_of(found, TABLE, "good"), labels_of(found, TABLE, "fair")
    assert (swap["model"], swap["against"]) == ("good", "fair")
    assert (swap["fixed"], swap["broken"]) == (((new == Y) & (old != Y)).sum(), ((new != Y) & (old == Y)).sum())
    for key, rows in (("newly_flagged", new & ~old), ("newly_cleared", old & ~new)):
        assert (swap[key]["rows"], swap[key]["positives"]) == (rows.sum(), Y[rows].sum())
    weights = np.where(Y, 0.02 / Y.mean(), 0.98 / (1 - Y.mean())) if "prevalence" in options else None
    assert swap["net"]["value"] == approx(np.average((new == Y) * 1 - (old == Y), weights=weights))
    assert f"to good fixes {swap['fixed']} rows and breaks {swap['broken']}." in sentence(found, "swaps")


def test_the_champion_gets_the_same_tables_and_shows_where_its_recall_is_zero():
    table = TABLE.assign(fair=TABLE.fair.mask(TABLE.sex == "m", 0.01))
    report = reportgen.evaluate(table, champion="fair", threshold="fair=0.5", slice="sex", protected="sex", **MODELS)
    tables = report.tables()
    assert [tables[name].Model[0] for name in ("operating_points", "operating_points_2", "slices", "slices_2")] == [
        "good",
        "fair",
    ] * 2
    assert [0] in [list(line.get_xdata()) for line in report.figures()["fairness"].axes[0].lines]


def test_a_few_months_are_cut_into_weeks():
    found = record(over_time([2] * 3, [0.3] * 3), time="day")
    assert (found["periods"][0]["period"], sum(each["rows"] for each in found["periods"])) == (
        "week of 2024-12-30",
        1800,
    )


def psi(before, after):
    edges = np.concatenate([[-np.inf], np.quantile(before, np.arange(1, 10) / 10), [np.inf]])
    then, now = (np.histogram(scores, edges)[0] / len(scores) for scores in (before, after))
    return ((now - then) * np.log(now / then)).sum()


def test_psi_needs_no_labels_and_is_raised_only_when_large_and_clear():
    earlier = binary(2000, seed=1, good=2, fair=1.2)[["good", "fair"]]
    earlier["fair"] **= 1.5
    found = record(TABLE, reference=saved(earlier), require="psi<=0.1", **MODELS)
    for name in MODELS["score"]:
        assert value(found, "psi", name) == approx(psi(earlier[name], TABLE[name]))
    assert ("population_shift" in codes(found, "good"), "population_shift" in codes(found, "fair")) == (False, True)
    assert found["requirements"][0]["passed"]
    assert "fair have clearly moved" in sentence(found, "stability")
    noisy = record({"m": GOOD[:40]}, truth=Y[:40], reference={"m": earlier.good[:40].to_numpy()})
    assert value(noisy, "psi") > 0.25
    assert "population_shift" not in codes(noisy)
    assert "neither shown nor ruled out" in sentence(noisy, "stability")


def test_the_reference_is_found_as_people_save_it():
    earlier, tests = binary(2000, seed=1, good=2, fair=1.2), {}
    for name in MODELS["score"]:
        tests[name] = saved(TABLE[["y_true", name]].rename(columns={name: "y_score"}), f"test/{name}.csv")
        saved(earlier[["y_true", name]].rename(columns={name: "y_score"}), f"dev/{name}.csv")
    long = earlier.melt("y_true", var_name="model", value_name="y_score")
    ways = [{"reference": "dev"}, {"validation": "dev"}, {"reference": saved(earlier)}, {"reference": long}]
    for way in ways:
        assert value(record("test", **way), "psi", "fair") == approx(psi(earlier.fair, TABLE.fair))
    flipped = record("test", reference="dev", reverse="fair")
    assert value(flipped, "psi", "fair") == approx(psi(earlier.fair, TABLE.fair))
    assert "no scores for 'fair'" in refusal("test", reference="dev/good.csv")
    assert "one scale" in refusal("test", reference=earlier * 100)
    assert "--reference" in refusal("test", require="psi<=0.1")
    assert (
        run("build", "test", "--reference", "dev", "-o", "r.json").returncode == run("verify", "r.json").returncode == 0
    )


def over_time(distances, shares, seed=0):
    rng, parts = np.random.default_rng(seed), []
    for month, (distance, share) in enumerate(zip(distances, shares, strict=True), 1):
        truth = (rng.random(600) < share).astype(int)
        days = pd.Timestamp(2025, month + month // 2, 1) + pd.to_timedelta(rng.integers(28, size=600), "D")
        parts.append(pd.DataFrame({"y_true": truth, "y_score": calibrated(truth, distance, rng), "day": days}))
    return pd.concat(parts, ignore_index=True).sample(frac=1, random_state=0)


def test_periods_and_decay():
    table = over_time(np.linspace(2, 1, 8), [0.3] * 8)
    found = record(table, time="day", require="f1.worst_period>=0.7")
    months = list(table.groupby(table.day.dt.strftime("%Y-%m")))
    assert [each["period"] for each in found["periods"]] == [month for month, _ in months]
    for period, (_, rows) in zip(found["periods"], months, strict=True):
        own = period["models"]["model"]
        assert (period["rows"], period["positive_rate"]["value"]) == approx((600, rows.y_true.mean()))
        assert own["roc_auc"]["value"] == approx(metrics.roc_auc_score(rows.y_true, rows.y_score))
        assert own["selection_rate"]["value"] == approx((rows.y_score >= model(found)["threshold"]).mean())
    assert found["requirements"][0]["value"] == approx(
        min(metrics.f1_score(rows.y_true, rows.y_score >= model(found)["threshold"]) for _, rows in months)
    )
    assert "decay" in codes(found)
    assert "model clearly gets worse" in sentence(found, "periods")


def test_a_fall_in_prevalence_is_no_decay():
    found = record(over_time([1.5] * 8, np.linspace(0.5, 0.05, 8)), time="day")
    first, *_, last = (period["models"]["model"]["f1"] for period in found["periods"])
    assert last["high"] < first["low"]
    assert "decay" not in codes(found)
    assert "No model shows" in sentence(found, "periods")


def test_periods_come_oldest_first_or_are_refused():
    def order(*names):
        return [
            each["period"]
            for each in record({"m": GOOD}, truth=Y, time=np.resize(np.array(names, object), 3000))["periods"]
        ]

    assert order("week 10", "week 9", None) == ["week 9", "week 10"]
    assert order("2026-Q1", "2025-Q4") == ["2025-Q4", "2026-Q1"]
    assert order(*range(30, -3, -1)) == list(map(str, range(-2, 31)))
    for names in (["Jan", "Feb", "Mar"], ["12/2025", "01/2026"]):
        assert "cannot put" in refusal(TABLE.assign(t=np.resize(names, 3000)), time="t", **MODELS)


@pytest.mark.parametrize("weight", [None, "w"])
def test_ratios_match_fairlearn(weight):
    found = record(TABLE, protected=["sex", "region=east"], weight=weight, **MODELS)
    oracles = {"selection_rate": selection_rate, "recall": true_positive_rate, "fpr": false_positive_rate}
    region = TABLE.region.fillna("(empty)").str.lower()
    columns = {
        "sex": (TABLE.sex, "m"),
        "region": (region, "east"),
        "sex × region": (TABLE.sex + ", " + region, "m, east"),
    }
    parameters = {name: {"sample_weight": TABLE.w} for name in oracles} if weight else None
    for column, (levels, reference) in columns.items():
        rates = MetricFrame(
            metrics=oracles,
            y_true=Y,
            y_pred=labels_of(found, TABLE, "good").astype(int),
            sensitive_features=levels,
            sample_params=parameters,
        ).by_group
        entries = [each for each in found["fairness"] if (each["column"], each["model"]) == (column, "good")]
        assert len(entries) == 3 * (len(rates) - 1)
        for each in (each for each in entries if "(empty)" not in each["level"]):
            to_highest = each["metric"] == "selection_rate" and column != "region"
            assert each["reference"] == (rates.selection_rate.idxmax() if to_highest else reference)
            own, other = rates[each["metric"]][[each["level"], each["reference"]]]
            assert (each["ratio"]["value"], each["difference"]["value"]) == approx((own / other, own - other))
    women = next(each for each in found["protected_levels"] if each["level"] == "f")
    rows = TABLE[TABLE.sex == "f"]
    assert women["models"]["good"]["excess"]["value"] == approx(
        np.average(rows.y_true - rows.good, weights=weight and rows.w)
    )
    assert "unequal_selection" not in codes(found)


def test_the_favourable_outcome_is_what_is_counted_and_tiny_levels_decide_nothing():
    table = TABLE.assign(good=np.where(TABLE.sex == "f", GOOD**0.2, GOOD))
    table.loc[:5, ["sex", "good"]] = "x", 0.99
    accepted = (table.good < 0.5).groupby(table.sex).mean()
    for protected in ("sex", {"sex": "f"}):
        found = record(
            table,
            score="good",
            protected=protected,
            favourable=0,
            threshold=0.5,
            require="selection_rate.worst_ratio>=0.8",
        )
        (rule,) = found["requirements"]
        assert (rule["value"], rule["passed"]) == (approx(accepted.f / accepted.m), False)
        assert "1 level too small" in rule["note"]
        assert {each["ratio"]["value"] for each in found["fairness"] if each["level"] == "x"} == {None}
        assert "unequal_selection" in codes(found)
        assert "clearly beyond the four-fifths line. 'x' is too small" in sentence(found, "fairness")
    assert "no level 'w'" in refusal(table, protected="sex=w", **MODELS)
    assert "--protected" in refusal(table, require="recall.worst_ratio>=0.8", **MODELS)


def test_fairness_and_time_with_many_classes():
    frames = {
        name: table.assign(sex=list("mfm") * 100, year=[2025, 2026] * 150) for name, table in multiclass().items()
    }
    assert "--favourable" in refusal(frames, protected="sex")
    report = reportgen.evaluate(frames, protected="sex", favourable="d", time="year", reference=multiclass(seed=1))
    report.write("r.html")
    table = frames["good"]
    chosen = (table.filter(like="proba").idxmax(axis=1) == "proba_d").groupby(table.sex).mean()
    first = report.to_dict()["fairness"][0]
    assert (first["model"], first["metric"], first["ratio"]["value"]) == (
        "good",
        "selection_rate",
        approx(chosen.f / chosen.m),
    )


def test_prevalence_restates_rates_and_thresholds_but_no_count():
    options = {"cost_fp": 1, "cost_fn": 9, "threshold": 0.5, **MODELS}
    plain, found = record(TABLE, **options), record(TABLE, prevalence=0.02, **options)
    recall, alarms = value(plain, "recall"), 1 - value(plain, "specificity")
    precision = 0.02 * recall / (0.02 * recall + 0.98 * alarms)
    assert [value(found, name) for name in ("precision", "f1", "recall", "roc_auc")] == approx(
        [precision, 2 * precision * recall / (precision + recall), recall, value(plain, "roc_auc")]
    )
    assert value(found, "expected_cost") == approx(1000 * (0.98 * alarms + 9 * 0.02 * (1 - recall)))
    in_use = next(point for point in model(found)["operating_points"] if "page one" in point["notes"])
    assert (in_use["caught"], in_use["false_alarms"]) == approx((20 * recall, 980 * alarms))
    assert model(found)["as_sampled"]["precision"] == approx(value(plain, "precision"))
    for each in (
        lambda own: model(own)["confusion"],
        lambda own: own["errors"],
        lambda own: model(own)["per_class"]["1"]["counts"],
    ):
        assert repr(each(found)) == repr(each(plain))
    assert f"is {Y.mean():.1%} of these rows, and is expected to be 2.0%" in sentence(found, "prevalence")

    weights = np.where(Y, 0.02 / Y.mean(), 0.98 / (1 - Y.mean()))
    precisions, recalls, _ = metrics.precision_recall_curve(Y, GOOD, sample_weight=weights)
    best = np.max(2 * precisions * recalls / (precisions + recalls + 1e-300))
    for validation in (None, {"m": {"y_true": Y, "y_score": GOOD}}):
        threshold = model(record({"m": GOOD}, truth=Y, prevalence=0.02, validation=validation))["threshold"]
        assert metrics.f1_score(Y, threshold <= GOOD, sample_weight=weights) == approx(best, abs=0.02)
    assert "two classes" in refusal(multiclass(), prevalence=0.1)
    assert "0.05 for 5%" in refusal(TABLE, prevalence=5)


@pytest.mark.parametrize("design", [{}, {"weight": "w", "group": "patient", "prevalence": 0.05}])
def test_every_part_streams(design):
    table = TABLE.assign(month=TABLE.patient % 4)
    options = (
        {"protected": ["sex", "region"], "time": "month", "reference": saved(binary(500, good=1, fair=1))}
        | design
        | MODELS
    )
    exact, found = (record(table, engine=engine, **options) for engine in ("memory", "stream"))
    assert disagreements(exact, found) == []


def test_with_runs_the_ratios_are_of_the_mean_rates():
    rng = np.random.default_rng(0)
    runs = pd.concat(
        TABLE[["id", "y_true", "sex"]].assign(seed=at, y_score=expit(2 * Y - 1 + rng.normal(size=3000)))
        for at in range(3)
    )
    rates = (runs.y_score >= 0.5).groupby(runs.sex).mean()
    assert record(runs, run="seed", threshold=0.5, protected="sex")["fairness"][0]["ratio"]["value"] == approx(
        rates.min() / rates.max()
    )


def test_the_sample_review_shows_every_part():
    found = record(None, config=SAMPLES / "mortality/review.toml")
    assert all(
        found["conclusions"][name] for name in ("swaps", "bands", "prevalence", "fairness", "stability", "periods")
    )
    assert all(rule["passed"] for rule in found["requirements"])
