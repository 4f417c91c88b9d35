"""Names assign the columns, and values only check them."""

import numpy as np
import pandas as pd
import pytest
from helpers import binary, doubts, given_value, model, record, refusal, saved
from pytest import approx
from sklearn.metrics import f1_score, roc_auc_score

DATA = binary(300, forest=2, linear=1)
Y, P, Q = DATA.y_true, DATA.forest, DATA.linear
SAID, OTHER = (P >= 0.3) * 1, (Q >= 0.5) * 1


def figures(found):
    return {
        each["name"]: [given_value(found, metric, each["name"]) for metric in ("f1", "roc_auc")]
        for each in found["models"]
    }


def of(labels, scores=None):
    return approx([f1_score(Y, labels), None if scores is None else roc_auc_score(Y, scores)])


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"Actual_Churn": Y, "OOF_p_churn": P}, {"model": of(P >= 0.5, P)}),
        ({"gold_label": Y, "pred_label": SAID}, {"model": of(SAID)}),
        ({"TrueLabel": Y, "PredictedLabel": SAID, "PredictionTime": Q}, {"model": of(SAID)}),
        ({"groundtruth": Y, "label": SAID, "probability": P}, {"model": of(SAID, P)}),
        ({"fake": Y, "predicted_fake": SAID, "p_value": Q}, {"model": of(SAID)}),
        ({"target": Y, "real_estate": np.arange(300) % 3, "pred": SAID, "prob_default": P}, {"model": of(SAID, P)}),
        ({"y_true": Y, "y_pred": SAID, "score": (SAID == Y) * 1}, {"model": of(SAID)}),
        (
            {
                "actual": Y,
                "Prob_forest": P,
                "Pred_linear": OTHER,
                "Pred_forest": SAID,
                "conf_linear": np.maximum(Q, 1 - Q),
            },
            {"forest": of(SAID, P), "linear": of(OTHER, Q)},
        ),
        ({"true_a": Y, "true_b": OTHER, "pred_a": SAID, "pred_b": OTHER}, None),
    ],
)
def test_the_words_of_the_headers_need_no_flag(columns, expected):
    found = record(pd.DataFrame(columns))
    assert not doubts(found)
    assert found["task"] == "multilabel" if expected is None else figures(found) == expected


def test_a_feature_that_predicts_well_is_no_model_and_is_named():
    found = record(pd.DataFrame({"y_true": Y, "utilisation": P**0.3, "boost_score": Q}))
    assert list(figures(found)) == ["boost_score"]
    assert any("left aside 'utilisation'" in each for each in found["provenance"]["notices"])


def test_an_open_role_gets_one_question_and_no_guess():
    table = pd.DataFrame({"churned": Y, "smoker": OTHER, "prob": P})
    assert "which column holds the true labels? It could be 'churned' or 'smoker'. Name it with --truth," in refusal(
        table
    )
    assert "which column holds a model's predictions?" in refusal(
        table.assign(prob=P * 9).set_axis(["y", "a", "b"], axis=1)
    )


def test_repeated_texts_are_no_ids():
    texts = [f"remark {at % 200}" for at in range(300)]
    tables = {
        name: pd.DataFrame({"text": texts, "y_true": Y, "y_pred": own}) for name, own in (("a", SAID), ("b", OTHER))
    }
    assert figures(record(tables)) == {"a": of(SAID), "b": of(OTHER)}


def test_a_flagged_column_names_its_model_unless_it_only_says_score():
    table = binary(model=2)
    assert model(record(saved(table), score="model"))["name"] == "model"
    assert model(record(saved(table.rename(columns={"model": "score"})), score="score"))["name"] == "m"
