"""What the names leave open is asked at once, so that one answer is enough."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, given_value, record, refusal
from pytest import approx
from sklearn.metrics import f1_score, roc_auc_score

DATA = binary(300, forest=2, linear=1)
Y, P = DATA.y_true.to_numpy(), DATA.forest.to_numpy()
SAID, OTHER = (P >= 0.3) * 1, (DATA.linear.to_numpy() >= 0.5) * 1
WORDS = np.array(["ham", "spam"])
F1 = approx(f1_score(Y, SAID))


@pytest.mark.parametrize(
    "classes", [("negative", "positive"), ("N", "Y"), ("no rust", "rust"), ("noHate", "hate"), ("Non-Toxic", "Toxic")]
)
def test_the_class_that_the_other_denies_is_positive(classes):
    names = np.array(classes)
    found = record(pd.DataFrame({"actual": names[Y], "predicted": names[SAID]}))
    assert found["positive"] == classes[1]
    assert given_value(found, "f1") == F1


def test_a_lone_score_must_be_higher_for_that_class():
    found = record(pd.DataFrame({"y_true": np.array(["Not Fraud", "Fraud"])[Y], "y_score": P}))
    assert given_value(found, "roc_auc") == approx(roc_auc_score(Y, P))
    # predict_proba(X)[:, 1] would be for Not Fraud.
    message = refusal(pd.DataFrame({"y_true": np.array(["Not Fraud", "Fraud"])[Y], "y_score": 1 - P}))
    assert message.endswith("with --positive Fraud or --positive 'Not Fraud'.")
    assert message.count("--positive Fraud") == 1


@pytest.mark.parametrize(
    ("columns", "answer"),
    [
        ({"kind": WORDS[Y], "prediction": WORDS[SAID]}, {"truth": "kind", "positive": "spam"}),
        ({"fake": Y, "prediction": WORDS[SAID]}, {"truth": "fake", "map": ["ham=0", "spam=1"]}),
        ({"label": WORDS[Y], "prediction": SAID}, {"map": ["0=ham", "1=spam"], "positive": "spam"}),
        ({"gerçek": Y, "tahmin": SAID, "yaş": np.arange(300) % 50}, {"truth": "gerçek", "prediction": "tahmin"}),
        (
            {"truth": WORDS[Y], "reply": WORDS[SAID], "length": np.arange(300) % 50},
            {"prediction": "reply", "positive": "spam"},
        ),
        (
            {"truth": [*WORDS[Y], None], "pred": [*WORDS[SAID], "ham"]},
            {"drop_incomplete": True, "positive": "spam"},
        ),
        ({"truth": Y, "pred": SAID, "prob_normal": 1 - P}, {"reverse": "model"}),
        (
            {"truth": WORDS[Y], "forest_pred": SAID == 1, "linear_pred": SAID == 1, "trend_score": P},
            {"map": ["False=ham", "True=spam"], "positive": "spam"},
        ),
        ({"label": SAID, "bought": Y, "prob": P}, {"truth": "bought"}),
        (
            {"truth": np.where(Y, "Fraud", "Not Fraud"), "pred": np.where(SAID, "Fraud", "Not Fraud"), "prob": 1 - P},
            {"reverse": "model"},
        ),
        (
            {"target": np.array(["men", "women", "none"])[np.arange(300) % 3], "label_rude": Y, "pred": WORDS[SAID]}
            | {"lime_class0_predict": 1 - P, "lime_class1_predict": P},
            {"truth": "label_rude", "map": ["ham=0", "spam=1"]},
        ),
        ({"labels": np.arange(300) % 6 + 1, "class": Y, "predicted_class": SAID}, {"truth": "class"}),
        ({"target": np.arange(300) % 2, "class": Y, "prediction": SAID}, {"truth": "class"}),
        ({"id": 2 * Y + SAID, "size": P, "truth": Y, "pred": SAID}, {"group": "id"}),
        ({"kind": Y, "prediction": SAID, "spam_label": WORDS[SAID]}, {"truth": "kind"}),
        ({"id": np.arange(300) % 200, "truth": Y, "pred": SAID}, {"group": "id"}),
    ],
)
def test_the_first_refusal_names_every_flag_that_is_needed(columns, answer):
    table = pd.DataFrame(columns)
    message = refusal(table)
    assert [name for name in answer if f"--{name.replace('_', '-')}" not in message] == []
    found = record(table, **answer)
    assert (found["rows"], given_value(found, "f1")) == (300, F1)


def test_a_question_asks_for_nothing_that_is_settled():
    table = pd.DataFrame({"plan": np.array(["a", "b"])[OTHER], "churned": Y, "prediction": SAID})
    message = refusal(table)
    assert "It could be 'churned' or 'plan'" in message
    assert [flag for flag in ("--positive", "--map", "--prediction") if flag in message] == []


def test_a_truth_with_a_weak_name_is_named_in_a_refusal():
    table = pd.DataFrame({"region": np.arange(300) % 3, "region_score": P, "churned": Y})
    assert "The truth was taken from 'region'" in refusal(table)
    table = pd.DataFrame({"actual_days": np.arange(300) % 9, "predicted_days": P, "actual_5y": Y, "risk_score": P})
    assert "The truth was taken from 'actual_days'" in refusal(table)


def test_a_doubt_about_the_intervals_is_not_given_as_a_cause():
    table = pd.DataFrame({"text": [f"remark {at}" for at in range(300)], "truth": WORDS[Y], "pred": WORDS[SAID]})
    assert "--group" not in refusal(pd.concat([table, table[:100]], ignore_index=True))


def test_scores_of_the_other_class_give_the_right_area_once_reversed():
    found = record(pd.DataFrame({"truth": Y, "pred": SAID, "probability": 1 - P}), reverse="model")
    assert given_value(found, "roc_auc") == approx(roc_auc_score(Y, P))


def test_a_blank_answer_needs_no_confidence():
    table = pd.DataFrame({"truth": Y, "pred": SAID, "confidence": 0.9})
    table.loc[:29, ["pred", "confidence"]] = np.nan
    assert "--blank-is-wrong" in refusal(table)
    found = record(table, blank_is_wrong=True)
    assert given_value(found, "accuracy") == approx((SAID == Y)[30:].sum() / 300)


def test_reversing_one_model_does_not_excuse_another():
    table = pd.DataFrame({"truth": Y, "a_pred": SAID, "a_prob": 1 - P, "b_pred": (P > 0.6) * 1, "b_prob": 1 - P})
    assert "--reverse a --reverse b" in refusal(table)
    assert "pass --reverse b," in refusal(table, reverse="a")


def test_copies_of_a_row_count_once_in_a_group_too():
    table = pd.DataFrame({"id": np.arange(300), "y_true": Y, "y_score": P})
    assert record(pd.concat([table, table[:9]], ignore_index=True), group="id")["rows"] == 300


def test_rows_that_differ_count_once_only_under_a_flagged_id():
    table = pd.DataFrame({"id": np.arange(300), "y_true": Y, "y_score": P})
    padded = pd.concat([table, table[:9]], ignore_index=True).assign(worker=np.arange(309) % 7)
    assert "but differ in 'worker'. If they are copies, to count once, pass --id id" in refusal(padded)
    assert record(padded, id="id")["rows"] == 300
