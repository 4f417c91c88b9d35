"""The layouts of other tools' files and of our own, as data. To read another tool's files, add a row to TOOLS.

Each name is a regular expression for the whole header, in lower case with _ for spaces.
"""

from dataclasses import dataclass

Names = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    """The headers that one tool writes, by role."""

    name: str
    marks: Names = ()  # the layout applies when each of these matches a header
    truth: Names = ()
    id: Names = ()
    model: Names = ()
    prediction: Names = ()
    score: Names = ()
    confidence: Names = ()  # the probability of the predicted class, not of the positive one
    prefix: str = "(?!)"  # what stands before the class in the header of its probability
    fold: Names = ()  # columns that together name a fold, unless they name each row
    proof: str = ""  # for common headers, what the values must bear out: "prefix" or "confidence"


# fmt: off
TOOLS = (
    Layout("PyCaret", ("prediction_label",), prediction=("prediction_label",), confidence=("prediction_score",),
           prefix="prediction_score_"),
    Layout("mljar", ("target", "label", "prediction_.+"), truth=("target",), prediction=("label",),
           prefix="prediction_", proof="prefix"),
    Layout("Ludwig", (".+_predictions", ".+_probabilit(y|ies.*)"), prediction=(".+_predictions",),
           score=(".+_probabilities",), confidence=(".+_probability",), prefix=".+?_probabilities_"),
    Layout("ML.NET", ("label", "assigned|predictedlabel", r"score(\..+)?|#1_score"), id=("instance",),
           prediction=("assigned|predictedlabel",), score=("probability", "score"), prefix=r"score\."),
    Layout("caret", ("pred", "obs", "rowindex"), truth=("obs",), id=("rowindex",), prediction=("pred",)),
    Layout("tidymodels", (r"\.pred_.+",), id=(r"\.row",), model=("wflow_id", r"\.config"),
           prediction=(r"\.pred_class",), prefix=r"\.pred_", fold=("id", "id2")),
    Layout("mlr3", ("row_ids", "truth", "response"), truth=("truth",), id=("row_ids",), prediction=("response",),
           prefix=r"prob\."),
    Layout("H2O", ("predict", "p[0-9]+"), prediction=("predict",), prefix="p(?=-?[0-9])"),
    Layout("Spark ML", ("prediction", "rawprediction"), prediction=("prediction",),
           score=("probability", "rawprediction")),
    Layout("Transformers", ("label_ids", "predictions|logits"), truth=("label_ids",), score=("logits", "predictions")),
    Layout("PyCaret 2", ("label", "score_.+"), prediction=("label",), prefix="score_", proof="prefix"),
    Layout("PyCaret 2 or Transformers", ("label", "score"), prediction=("label",), confidence=("score",),
           proof="confidence"),
)
# fmt: on
NO_TOOL = Layout("")
OURS = Layout("", truth=("y_true",), id=("id",), prediction=("y_pred",), score=("y_score",), prefix="proba_")
IDS = "id|row_id|rowid|sample_id|example_id"
MODEL_NAMES = "model|model_name|classifier|algorithm|estimator|learner"

MULTILABEL_TRUTH, MULTILABEL_SCORE, MULTILABEL_PREDICTION = "y_true_", "proba_|y_score_", "y_pred_"
SAVED_INDEX = r"unnamed:_0|index|__index_level_0__"
# Never taken for a model of a wide file, although they may lie between 0 and 1.
NOT_MODELS = rf"{SAVED_INDEX}|unnamed:_\d+|weight|weights|sample_weight|fold|group|threshold|(is_)?correct"

_USUAL_HEADERS = (
    f"{IDS}|model|model_name|label|labels|target|actual|truth|observed|class|outcome|ground_truth|y_test|y_hat|yhat"
    "|predicted|preds|scores|prob|probs|proba|probabilities|logit|y_prob|y_proba|y_pred_proba|pred_proba|pred_prob"
    "|predict_proba|true_label|actual_label|gold_label|true_class|predicted_label|pred_label|predicted_class"
)
# By these, a header is told from a title or a first row.
HEADERS = frozenset(
    name
    for layout in (*TOOLS, OURS)
    for pattern in (*layout.truth, *layout.id, *layout.prediction, *layout.score, *layout.confidence, _USUAL_HEADERS)
    for name in pattern.replace("\\", "").split("|")
)
