"""The words of a header, and the role that they mark."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

_TABLE = {
    "truth": "true truth actual actuals gold golden gt ground observed obs real expected reference annotated "
    "aktual asli sebenarnya verdadero verdadera verdadeiro réel vrai wahr 实际 真实 実際 正解 실제",
    "prediction": "pred preds predict predicts predicted prediction predictions hat phat guess guessed inferred "
    "classification decision prediksi prediccion predicción predicho predicha previsto prevista previsao previsão "
    "prédiction prédit vorhersage 预测 予測 예측",
    "probability": "prob probs proba probas probability probabilities p posterior likelihood softmax logprob "
    "probabilitas probabilidad probabilidade probabilité wahrscheinlichkeit 概率 確率 확률",
    "score": "score scores",
    "logit": "logit logits",
    "confidence": "conf confidence confidences certainty",
    # These name a label without saying whose it is.
    "label": "label labels target targets y class classes outcome etiqueta 标签 라벨",
    "key": "id ids idx index key uid uuid guid",
    # These mark a figure about a model's output, such as prediction_time, which is no output itself.
    "about": "time date timestamp latency error err correct wrong loss threshold cutoff std sd var variance rank "
    "count diff residual entropy lower upper decile percentile match reason reasoning explanation weight f1 z bleu "
    "rouge pvalue shap lime top2 top3 top5",
    # These say nothing about which model it is.
    "filler": "value values test oof log pct percent positive pos name names category of the is max top1 "
    "output final model answer numeric encoded binary",
}
ROLE_OF = {word: role for role, words in _TABLE.items() for word in words.split()}
_THINGS = frozenset(  # that a row can be, or be saved in
    {"file", "filename", "fname", "filepath", "path", "image", "img", "row", "record", "sample", "instance", "case"}
    | {"customer", "patient", "no", "nr"}
)
_PHRASES = {
    "p value": "pvalue",
    "correct (label|class|answer)": "true",
    "(true|actual|gold|expected) (classification|decision)": "true",
    "^model (label|class|answer)$": "pred",
    "ci (low|high)|prediction changed": "diff",
    "decision function": "score",
    "(decision) (tree|trees|forest|stump)": r"\1_\2",
}
_UNSPACED = "|".join(word for word in ROLE_OF if word[0] >= "\u3000")  # of scripts that put no space between words
SCORES = ("probability", "score", "logit")
OUTPUTS = ("confidence", *SCORES, "prediction")  # of several in one header, the first decides


@dataclass(frozen=True)
class Header:
    """A header, split into the roles that its words mark and the other words."""

    roles: frozenset[str]
    rest: tuple[str, ...]  # the words that mark no role, which name a model or a class

    @property
    def output(self) -> str | None:
        """What a model gives in this column, if anything."""
        if self.roles & {"truth", "about"} or ("key" in self.roles and "prediction" not in self.roles):
            return None
        return next((role for role in OUTPUTS if role in self.roles), None)

    @property
    def subject(self) -> frozenset[str]:
        return frozenset(word.lower() for word in self.rest)


@lru_cache(1 << 15)
def parse(header: str, topic: frozenset[str] = frozenset()) -> Header:
    """Look up the words of a header. Those of `topic` are passed over."""
    words = [word for word in _split(header) if word.lower() not in topic]
    roles = frozenset(ROLE_OF[word.lower()] for word in words if word.lower() in ROLE_OF)
    return Header(roles, tuple(word for word in words if word.lower() not in ROLE_OF))


def topic_of(truth: str, headers: Iterable[str]) -> frozenset[str]:
    """Return the words of the truth's header that mark no role in another, since they only say what is predicted.

    Such are `wrong` in y_wrong_address and, where real_news_pred repeats it, `real` in real_news.
    """
    subject = parse(truth).subject
    if not subject:
        return frozenset()
    own = {word.lower() for word in _split(truth)}
    of_truth = {word for word in own if ROLE_OF.get(word) == "truth"}
    of_figures = {word for word in own if ROLE_OF.get(word) == "about"}
    predictions = ({word.lower() for word in _split(name)} for name in headers if "prediction" in parse(name).roles)
    is_repeated = any(of_truth | subject <= words for words in predictions)
    return frozenset(of_figures | of_truth if is_repeated else of_figures)


@lru_cache(1 << 15)
def _split(header: str) -> tuple[str, ...]:
    """Split a header at punctuation, spaces and changes of case."""
    chunks = re.findall(r"[^\W_]+", re.sub(_UNSPACED, r" \g<0> ", header))
    text = " ".join(part for chunk in chunks for part in _words_in(chunk))
    for phrase, word in _PHRASES.items():
        text = re.sub(rf"(?i)\b{phrase}\b", word, text)
    return tuple(text.split())


def _words_in(chunk: str) -> list[str]:
    """Split TrueLabel, pred2 and groundtruth, but keep a name such as XGBoost whole."""
    if chunk.lower() in ROLE_OF:
        return [chunk]
    for at in range(1, min(len(chunk), 14)):
        if chunk[:at].lower() in ROLE_OF and chunk[at:].lower() in ROLE_OF and chunk[:at].lower() != "p":
            return [chunk[:at], chunk[at:]]
    parts = re.split(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=[A-Za-z])(?=[0-9]+$)", chunk)
    return parts if any(part.lower() in ROLE_OF for part in parts) else [chunk]


def is_output(header: str) -> bool:
    return parse(header).output is not None


def is_key(header: str) -> bool:
    """Return whether a header names the rows, as customer_id and filename do."""
    parsed = parse(header)
    is_a_thing = bool(parsed.rest) and parsed.rest[-1].lower() in _THINGS
    return ("key" in parsed.roles or is_a_thing) and not parsed.roles & {"truth", "label", *OUTPUTS}


def stem(header: str) -> str:
    """Return what is left of a header to name a model."""
    return "_".join(parse(header).rest)
