"""The types that the section on errors adds to the record."""

from reportgen.record.core import Count, Part

MOST_IN_A_TABLE, MOST_IN_A_MATRIX, LISTED_CLASSES = 16, 100, 20  # classes


class Confusion(Part, frozen=True):
    actual: str
    predicted: str
    count: Count
    share: float  # of the actual class


class Overlap(Part, frozen=True):
    a: str
    b: str
    both_wrong: Count
    either_wrong: Count


class SharedError(Part, frozen=True):
    id: str
    actual: str
    confidence: float | None  # the models' mean confidence in their wrong answers


class Errors(Part, frozen=True):
    models: list[str]
    wrong_by: list[Count]  # the rows that exactly 0, 1, 2, ... models get wrong
    all_wrong: Count
    overlaps: list[Overlap]
    shared: list[SharedError]


class Recoverable(Part, frozen=True):
    """These are invalid answers that differ from a class only by punctuation or markup."""

    rows: int
    accuracy_gain: float
    renames: dict[str, str]  # the commonest
