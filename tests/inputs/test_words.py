"""Names assign the columns, and values only check them."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import binary, doubts, given_value, model, record, refusal, saved, write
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
        ({"aktual": Y, "prediksi": SAID}, {"model": of(SAID)}),
        ({"实际流失": Y, "预测流失概率": P, "预测流失": SAID}, {"model": of(SAID, P)}),
        ({"noun_share": Q / 9, "real_news": Y, "real_news_pred": SAID, "real_news_prob": P}, {"model": of(SAID, P)}),
        ({"truth": Y, "pred": SAID, "decision_function": P * 9 - 4}, {"model": of(SAID, P)}),
        ({"actual": Y, "Decision Tree": SAID, "SVM": OTHER}, {"Decision Tree": of(SAID), "SVM": of(OTHER)}),
        ({"y_true": Y, "forest": P, "cluster_label": np.arange(300) % 2}, {"forest": of(P >= 0.5, P)}),
        ({"y_true": Y, "P(churn=0)": 1 - P}, {"P(churn=0)": of(P >= 0.5, P)}),
        ({"y_true": Y, "random_forest": SAID, "hit": SAID == Y}, {"random_forest": of(SAID)}),
        ({"truth": Y, "pred": SAID, "prob": P, "p_wave": np.arange(300) % 7 / 7}, {"model": of(SAID, P)}),
        (
            {"truth": Y, "decision_tree_pred": SAID, "decision_tree_prob": P, "svm_pred": OTHER},
            {"decision_tree": of(SAID, P), "svm_pred": of(OTHER)},
        ),
        (
            {"truth": Y, "a": 0.5 + (P - 0.5) / 200, "b": 0.5 + (Q - 0.5) / 200},
            {"a": of(P >= 0.5, P), "b": of(OTHER, Q)},
        ),
        ({"actual": Y, "prediction": SAID, "prediction_label": np.where(SAID, "AI", "human")}, {"model": of(SAID)}),
        ({"val_y": Y, "pred_y": SAID}, {"model": of(SAID)}),
        ({"label": Y, "score": P, "pred": SAID, "risk_score": np.arange(300) % 7 / 7}, {"model": of(SAID, P)}),
        ({"y_true": Y, "churn_prob": P, "churn_prob_lower": Q * 0.9}, {"churn_prob": of(P >= 0.5, P)}),
        (
            {"truth": Y, "a_pred": SAID, "a_score": P, "b_pred": OTHER, "b_score": Q, "mean_score": P / 2 + Q / 2},
            {"a": of(SAID, P), "b": of(OTHER, Q), "mean_score": of(P + Q >= 1, P / 2 + Q / 2)},
        ),
        (
            {"label": Y, "label_name": np.where(Y, "not ok", "ok"), "prob": P},
            {"model": of(P >= 0.5, P)},
        ),
        ({"toxic": Y, "insult": OTHER, "bert_toxic": SAID, "bert_insult": SAID}, None),
        (
            {"truth": Y, "cnn_prob": Q, "mean_prob": P, "Final_Predicted_Label": SAID},
            {"mean": of(SAID, P), "cnn_prob": of(OTHER, Q)},
        ),
        ({"truth": Y, "pred": SAID, "leave_probability": P, "stay_probability": 1 - P}, {"model": of(SAID, P)}),
        (
            {
                "label": Y,
                "old_pred": OTHER,
                "new_pred": SAID,
                "new_prob_rumour": P,
                "prediction_changed": SAID != OTHER,
            },
            {"old_pred": of(OTHER), "new": of(SAID, P)},
        ),
        ({"target": Y, "pred": P, "lgb_pred": Q}, {"pred": of(P >= 0.5, P), "lgb_pred": of(OTHER, Q)}),
        ({"target": Y, "score": P, "old_score": Q}, {"score": of(P >= 0.5, P), "old_score": of(OTHER, Q)}),
        ({"y_true": Y, "y_pred": SAID, "y_pred_old": OTHER}, {"y_pred": of(SAID), "y_pred_old": of(OTHER)}),
        ({"y_true": Y, "y_score": P, "rain_prob": np.arange(300) % 7 / 7}, {"model": of(P >= 0.5, P)}),
        ({"truth": Y, "prob": P, "prob_calibrated": P**2}, {"model": of(P >= 0.5, P)}),
        ({"truth": Y, "prob_v0": P, "prob_new": Q}, {"prob_v0": of(P >= 0.5, P), "prob_new": of(OTHER, Q)}),
        ({"truth": Y, "a_pred": SAID, "b_pred": OTHER, "risk_score": P * 9}, {"a_pred": of(SAID), "b_pred": of(OTHER)}),
        ({"truth": Y, "pred": SAID, "prediction_result": SAID == Y}, {"model": of(SAID)}),
        ({"truth": Y, "pred": (P > 0.02) * 1, "hit": (P > 0.02) == Y}, {"model": of(P > 0.02)}),
        (
            {"truth": Y, "a": SAID, "a_ok": SAID == Y, "Sheet Index": Q > 0.9, "b": OTHER},
            {"a": of(SAID), "b": of(OTHER)},
        ),
        ({"label": Y, "pred": OTHER, "prob_true": np.where(Y, Q, 1 - Q)}, {"model": of(OTHER)}),
        ({"truth": Y, "pred": SAID, "confidences": np.where(SAID, "0.6;0.7", "0.9")}, {"model": of(SAID)}),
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


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        (
            {"True_Label": Y, "Predicted_Label": SAID, "Ensemble_Predicted": OTHER},
            {"Predicted_Label": of(SAID), "Ensemble_Predicted": of(OTHER)},
        ),
        (
            {"Default": OTHER, "Actual Status": Y, "Predicted Status": SAID, "Probability of Default": P},
            {"model": of(SAID, P)},
        ),
        ({"real_label": Y, "model_label": SAID, "prob_0": 1 - P, "prob_1": P}, {"model": of(SAID, P)}),
        (
            {"Sentence": [f"this is text {at}" for at in range(300)], "BERT": SAID, "XLNet": OTHER, "Truth_label": Y},
            {"BERT": of(SAID), "XLNet": of(OTHER)},
        ),
    ],
)
def test_every_model_with_labels_is_read(columns, expected):
    assert figures(record(pd.DataFrame(columns))) == expected


def test_the_notice_names_the_flag_that_fits_and_no_points():
    table = pd.DataFrame({"y_true": Y, "y_score": P, "old_pred": SAID, "credit_score": np.arange(300) + 500})
    table = table.assign(y_pred=(P >= 0.5) * 1)
    [notice] = record(table)["provenance"]["notices"]
    assert notice.endswith("left aside 'old_pred'. If that includes a model, name each model with --prediction.")


def test_lines_in_quotes_as_a_whole_are_named_as_the_cause():
    assert "each line is in quotes as a whole" in refusal(write("m.csv", '"pred,true_label"\n"0,0"\n"1,1"\n'))


def test_a_wide_column_that_equals_the_truth_is_not_dropped_in_silence():
    assert "'BERT' equals the truth" in refusal(pd.DataFrame({"BERT": Y, "SVM": SAID, "Truth_label": Y}))
    assert "'copy' equals the truth" in str(doubts(record(pd.DataFrame({"copy": Y, "SVM": P, "Truth_label": Y}))))


def test_a_class_number_and_its_name_are_one_truth_and_no_two_labels():
    names, truth, said = np.array(["fist", "palm", "wave"]), np.arange(300) % 3, np.arange(300) // 2 % 3
    table = {"y_true_id": truth, "y_true_name": names[truth], "y_pred_id": said, "y_pred_name": names[said]}
    assert figures(record(pd.DataFrame(table))) == {"model": approx([f1_score(truth, said, average="macro"), None])}


def test_the_classes_follow_all_the_words_that_mark_an_output():
    table = pd.DataFrame(
        {"label": np.arange(300) % 3, "pred_prob_a": P / 2, "pred_prob_b": P / 2, "pred_prob_c": 1 - P}
    )
    assert "--map a=0 --map b=1 --map c=2" in refusal(table.assign(pred_label=SAID))


def test_a_header_that_stands_twice_is_refused_only_where_it_is_read():
    rows = "".join(f"{at},{at * 2.5},{truth},{said}\n" for at, (truth, said) in enumerate(zip(Y, SAID, strict=True)))
    assert figures(record(write("m.csv", "amount,amount,actual,predicted\n" + rows))) == {"m": of(SAID)}
    assert "'amount' appears 2 times" in refusal("m.csv", weight="amount")


def test_a_true_classification_is_the_truth():
    table = pd.DataFrame({"actual_type": OTHER, "actual_classification": Y, "predicted_classification": SAID})
    assert list(figures(record(table)).values()) == [of(SAID)]


def test_the_probability_of_a_class_called_true_is_no_other_task():
    names = np.array(["genuine", "hoax"])
    table = {"True_Text": names[Y], "Pred_Text": names[SAID], "True_News_Prob": 1 - P, "Fake_News_Prob": P}
    assert figures(record(pd.DataFrame(table), positive="hoax")) == {"model": of(SAID, P)}
    assert figures(record(pd.DataFrame(table).assign(True_Text=Y, Pred_Text=SAID))) == {"model": of(SAID, P)}


def test_a_list_as_the_label_of_a_score_is_refused():
    lines = "".join(f'{{"y_true":{at % 2},"y_pred":[{{"label":["a"],"score":0.5}}]}}\n' for at in range(4))
    assert "m.jsonl" in refusal(write("m.jsonl", lines))


def test_the_truth_is_read_in_the_form_that_most_models_use():
    names = np.array(["ham", "spam"])
    table = {"true_label": Y, "true_label_name": names[Y], "a_pred": SAID, "b_pred": OTHER, "b_pred_name": names[OTHER]}
    assert figures(record(pd.DataFrame(table))) == {"a_pred": of(SAID), "b_pred": of(OTHER)}


@pytest.mark.parametrize("prefix", ["forest", "focal_loss_prob"])
def test_a_column_for_each_class_is_a_model_beside_a_named_one(prefix):
    names = np.array(["cat", "dog"])
    table = {"truth": names[Y], f"{prefix}_cat": 1 - P, f"{prefix}_dog": P, "linear_pred": names[OTHER]}
    assert list(figures(record(pd.DataFrame(table), positive="dog")).values()) == [of(P >= 0.5, P), of(OTHER)]


def test_a_word_of_the_truth_marks_no_role_in_its_score():
    table = pd.DataFrame({"y_wrong_address": Y, "p_wrong_address": P, "address_score": Q * 99})
    assert figures(record(table, truth="y_wrong_address")) == {"model": of(P >= 0.5, P)}


def test_the_five_likeliest_classes_give_no_area():
    truth, said = np.arange(300) % 9, np.arange(300) // 2 % 9
    top = [[int(label + step) % 9 for step in range(5)] for label in said]
    table = {"true": truth, "pred": said, "top5_labels": top, "top5_probs": [[0.5, 0.2, 0.1, 0.05, 0.01]] * 300}
    assert figures(record(pd.DataFrame(table))) == {"model": approx([f1_score(truth, said, average="macro"), None])}


def test_raw_scores_of_several_classes_are_said_to_be_ranked_as_they_are():
    scores = np.random.default_rng(0).normal(size=(300, 3))
    found = record(pd.DataFrame({"label": np.arange(300) % 3, "scores": scores.tolist()}))
    assert "each class's AUC uses its own raw score" in str(found["provenance"]["notices"])


def test_marks_of_right_and_wrong_are_no_truth():
    kinds = np.array(["a", "b", "c"])[np.arange(300) % 3]
    table = {"true_kind": kinds, "true_risk": kinds[::-1], "pred_kind": kinds, "pred_risk": kinds}
    table |= {"is_kind_right": Y, "is_risk_right": 1 - Y, "kind_score": P, "risk_score": Q}
    assert "It could be 'true_kind' or 'true_risk'" in refusal(pd.DataFrame(table))


def test_features_of_yes_and_no_are_no_truth():
    table = {"drug_a": Y, "drug_b": SAID, "drug_a_before": OTHER, "drug_b_before": Y, "age": np.arange(300) % 50}
    assert "which column holds the true labels?" in refusal(pd.DataFrame(table).assign(prediction=SAID))


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ({"target": Y, "smooth": P / 9, "concave": Q / 9, "radius": P * 20, "hasil": SAID * 7}, "look like features"),
        ({"truth": Y, "stay_prob": 1 - P, "leave_prob": P}, "the two classes of one model"),
        ({"truth": Y, "tree_pred": SAID, "fuzzy_class": OTHER}, "'fuzzy_class' was left aside"),
        ({"truth": Y, "focal_loss_pred": SAID, "plain_pred": OTHER}, "'focal_loss_pred' was left aside"),
        ({"gold_member": np.arange(300) % 2, "churn": Y, "prediction": SAID}, "follow 'churn' more closely"),
        ({"label": SAID, "bought": Y, "prob": P}, "it could be 'bought' or 'label'"),
        ({"label": OTHER, "probability": np.maximum(Q, 1 - Q)}, "'label' may be a prediction"),
        ({"trade_x": OTHER, "trade_y": OTHER, "won": Y, "prediction": SAID}, "which column holds the true labels?"),
        ({"subject": Y, "class_label": SAID}, "which column holds a model's predictions?"),
        ({"truth": Y, "pred_gold_standard": SAID, "share": Q}, "which column holds a model's predictions?"),
    ],
)
def test_columns_that_may_be_no_models_get_a_question(columns, cause):
    assert cause in refusal(pd.DataFrame(columns))


def test_a_telling_feature_beside_a_whole_model_is_no_doubt():
    found = record(pd.DataFrame({"actual": Y, "predicted": SAID, "probability": P, "debt_share": Q}))
    assert not doubts(found)
    assert "left aside 'debt_share'" in str(found["provenance"]["notices"])


def test_a_repeated_text_is_not_advised_as_an_id():
    table = pd.DataFrame({"text": [f"remark {at}" for at in range(300)], "y_true": Y, "y_pred": SAID})
    advice = str(doubts(record(pd.concat([table, table[:100]], ignore_index=True))))
    assert "--group text" in advice
    assert "--id" not in advice


def test_a_score_that_is_no_better_than_chance_beside_a_model_is_doubted():
    table = pd.DataFrame({"truth": Y, "forest_prob": P, "mood_score": np.arange(300) % 7 / 7})
    assert "'mood_score' was read as a model, but has no clear link" in doubts(record(table))


def test_of_several_forms_of_the_truth_the_one_with_the_predicted_classes_is_read():
    truth, said = np.arange(300) % 3, np.arange(300) // 2 % 3
    market, mood = np.array(["bear", "bull", "neutral"]), np.array(["negative", "positive", "neutral"])
    table = pd.DataFrame({"true_label": market[truth], "true_label_mapped": mood[truth], "predicted": mood[said]})
    assert figures(record(table)) == {"model": approx([f1_score(truth, said, average="macro"), None])}


@pytest.mark.parametrize("header", ["proba_churn", "predicted_score", "probability"])
def test_a_constant_model_keeps_its_scores(header):
    assert figures(record(pd.DataFrame({"y_true": Y, "y_pred": 0, header: 0.0}))) == {"model": [0, 0.5]}


def test_a_map_of_some_classes_says_what_the_others_count_as():
    lines = [{"truth": "abc"[at % 3], "probs": {"abc"[at % 3]: 0.7, "abc"[(at + 1) % 3]: 0.3}} for at in range(60)]
    found = record(write("m.jsonl", "\n".join(map(json.dumps, lines))))
    assert "'probs' lists only some classes in a row" in str(found["provenance"]["notices"])


def test_a_header_names_the_longer_of_two_classes_in_it():
    table = pd.DataFrame({"truth": np.where(Y, "rust", "no rust"), "prob_no_rust": 1 - P})
    assert list(figures(record(table, positive="rust")).values()) == [of(P >= 0.5, P)]


@pytest.mark.parametrize(("truth", "said"), [("[{}]", "[{}.]"), ("tensor({})", "{}"), ("{}", "tensor([{}.])")])
def test_a_label_that_is_printed_as_an_array_is_its_number(truth, said):
    found = record(pd.DataFrame({"Actual": map(truth.format, Y), "Predicted": map(said.format, SAID)}))
    assert (found["classes"], figures(found)) == (["0", "1"], {"model": of(SAID)})


def test_a_list_of_one_score_is_that_score():
    table = pd.DataFrame({"actual": Y, "prob": [f"[{score!r}]" for score in P]})
    assert figures(record(table)) == {"model": of(P >= 0.5, P)}
    assert figures(record(saved(table), engine="stream")) == {"m": of(P >= 0.5, P)}


def test_a_weakly_named_truth_that_renames_the_predictions_is_refused():
    table = pd.DataFrame({"kind": Y, "prediction": SAID, "spam_label": np.where(SAID, "spam", "ham")})
    assert "only repeats 'prediction' in other words" in refusal(table)


def test_sentences_mark_no_split():
    texts = np.where(OTHER, "the train was late again today", "we have a test on Monday")
    assert not doubts(record(pd.DataFrame({"text": texts, "y_true": Y, "y_pred": SAID})))
