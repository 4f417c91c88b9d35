"""The column names that reportgen knows, as data. To read another tool's files, add a row to TOOLS.

Each name is a regular expression for the whole header, in lower case with _ for spaces.
"""

from dataclasses import dataclass

Names = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    name: str
    marks: Names = ()  # the layout is proposed when each of these matches a header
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
# AutoGluon, AutoML Benchmark and mljar's binary files need nothing more than these.
COMMON = Layout(
    "",
    truth=("label|labels|target|actual|truth|obs|observed|true_label|actual_label|ground_truth|y_test|label_ids",),
    id=("row_id|rowid|sample_id|example_id",),
    model=("model|model_name",),
    prediction=("prediction|predictions|predicted|pred|preds|predict|predicted_label|pred_label|predicted_class|y_hat|yhat",),
    score=("score|scores|prob|probs|proba|probability|probabilities|y_prob|y_proba|y_pred_proba|pred_proba|pred_prob|predict_proba",
           "logits?"),
    prefix="(prob|probability|probabilities|score|y_score|pred_proba|prediction|pred|p)_|p|",
)  # fmt: skip
WEAK = Layout("", truth=("y|class|true|gold|true_class|outcome",))

MULTILABEL_TRUTH, MULTILABEL_SCORE, MULTILABEL_PREDICTION = "y_true_", "proba_|y_score_", "y_pred_"
SAVED_INDEX = r"unnamed:_0|index|__index_level_0__"
# Never taken for a model of a wide file, although they may lie between 0 and 1.
NOT_MODELS = rf"{SAVED_INDEX}|unnamed:_\d+|weight|weights|sample_weight|fold|group|threshold"
OUTPUT = r".*(pred|prob|score|logit|conf|margin|decision|answer|guess|output|posterior|softmax|sv[mc]|_hat).*"

PERCENTAGE = r".*(pct|percent|%|chance|likel|risk|log_?p).*"
ALGORITHM = (
    r"(.*[\W_])?(model|clf|classifier|\w*forest|rf|tree|\w*boost\w*|xgb|l?gbm?|lightgbm|logreg|logistic|lr|knn|\w*bayes"
    r"|mlp|[cdr]?nn|(res|neural)?net|lstm|\w*bert\w*|gpt|llm)([\W\d_].*)?"
)
BASELINE = r".*(base|random|dummy|chance|constant|majority|naive).*"

# By these, a header is told from a title or a first row.
HEADERS = frozenset(
    name
    for layout in (*TOOLS, OURS, COMMON, WEAK)
    for pattern in (*layout.truth, *layout.id, *layout.model, *layout.prediction, *layout.score, *layout.confidence)
    for name in pattern.replace("\\", "").split("|")
) - {"true", "y", "gold"}  # more often a label than a header
