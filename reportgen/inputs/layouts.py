"""The column names that reportgen knows, as data. To read another tool's files, add a row to LAYOUTS.

Each name is a regular expression, matched against the whole header in lower case with _ for spaces.
"""

from dataclasses import dataclass

Names = tuple[str, ...]


@dataclass(frozen=True)
class Layout:
    name: str
    marks: Names = ()  # the layout applies when each of these matches a header
    truth: Names = ()
    id: Names = ()
    model: Names = ()
    prediction: Names = ()
    score: Names = ()
    confidence: Names = ()  # the probability of the predicted class, not of the positive one
    class_prefix: Names = ()  # what stands before the class in the header of its probability
    fold: Names = ()  # columns that together name a fold
    aside: Names = ()  # columns that look like something they are not
    needs_confident_scores: bool = False  # the headers are common, so the values must bear the layout out


LAYOUTS = (
    Layout(
        "PyCaret",
        ("prediction_label",),
        prediction=("prediction_label",),
        confidence=("prediction_score",),
        class_prefix=("prediction_score_",),
    ),
    Layout(
        "mljar",
        ("target", "label", "prediction_.+"),
        truth=("target",),
        prediction=("label",),
        class_prefix=("prediction_",),
    ),
    Layout(
        "Ludwig",
        (".+_predictions", ".+_probabilit(y|ies.*)"),
        prediction=(".+_predictions",),
        score=(".+_probabilities",),
        confidence=(".+_probability",),
        class_prefix=(".+?_probabilities_",),
    ),
    Layout(
        "ML.NET",
        ("label", "score", "assigned|predictedlabel"),
        id=("instance",),
        prediction=("assigned|predictedlabel",),
        score=("probability", "score"),
        aside=("log_loss",),
    ),
    Layout("caret", ("pred", "obs", "rowindex"), truth=("obs",), id=("rowindex",), prediction=("pred",)),
    Layout(
        "tidymodels",
        (r"\.pred_.+",),
        id=(r"\.row",),
        prediction=(r"\.pred_class",),
        class_prefix=(r"\.pred_",),
        fold=("id", "id2"),
        aside=("id", "id2"),
    ),
    Layout("H2O", ("predict", "p[0-9]+"), prediction=("predict",), class_prefix=("p(?=-?[0-9])",)),
    Layout(
        "Spark ML", ("prediction", "rawprediction"), prediction=("prediction",), score=("probability", "rawprediction")
    ),
    Layout(
        "PyCaret 2 or Transformers",
        ("label", "score"),
        prediction=("label",),
        confidence=("score",),
        needs_confident_scores=True,
    ),
)

# After a file's own layout come our names, which win over the common ones. AutoGluon, AutoML Benchmark and
# mljar's binary files need nothing more: they use common names and bare class names.
OURS = Layout("", truth=("y_true",), id=("id",), prediction=("y_pred",), score=("y_score",), class_prefix=("proba_",))
COMMON = Layout(
    "",
    truth=(
        "label|labels|target|actual|truth|obs|observed|true_label|actual_label|ground_truth|y_test",
        "y|class|true|gold|true_class|outcome",
    ),
    id=("row_id|rowid|sample_id|example_id",),
    model=("model|model_name",),
    prediction=(
        "prediction|predictions|predicted|pred|preds|predict|predicted_label|pred_label|predicted_class|y_hat|yhat",
    ),
    score=(
        "score|scores|prob|probs|proba|probability|probabilities|y_prob|y_proba|y_pred_proba|pred_proba|pred_prob|predict_proba",
    ),
    class_prefix=("prob_|probability_|probabilities_|score_|y_score_|pred_proba_|prediction_|pred_|p_|p", ""),
)
MULTILABEL_TRUTH, MULTILABEL_SCORE, MULTILABEL_PREDICTION = "y_true_", "proba_|y_score_", "y_pred_"
SAVED_INDEX = r"unnamed:_0|index|__index_level_0__"
# Never taken for a model of a wide file, although they may lie between 0 and 1.
NOT_MODELS = rf"{SAVED_INDEX}|unnamed:_\d+|weight|weights|sample_weight|fold|group|threshold"

_LABEL_LIKE = {"true", "y", "gold"}  # more often a label than a header
HEADERS = (
    frozenset(
        name
        for layout in (*LAYOUTS, OURS, COMMON)
        for pattern in (*layout.truth, *layout.id, *layout.model, *layout.prediction, *layout.score, *layout.confidence)
        for name in pattern.replace("\\", "").split("|")
    )
    - _LABEL_LIKE
)
