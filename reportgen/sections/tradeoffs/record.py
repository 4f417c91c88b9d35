"""These are the types that the section on tradeoffs adds to the record."""

from reportgen.record.core import Conclusion


class TradeoffsConclusion(Conclusion, frozen=True):
    key: str
    metric: str
    lowest: list[str]  # of the models that could be the best
    value: float
    contenders: int  # that have the number
