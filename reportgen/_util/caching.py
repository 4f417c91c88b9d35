"""A property that is computed once."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

Result = TypeVar("Result")


class remembered(Generic[Result]):
    """A cached property without a lock.

    Python 3.11's cached_property holds one lock for all instances, so threads would wait for each other.
    """

    def __init__(self, compute: Callable[[Any], Result]) -> None:
        self._compute = compute

    def __get__(self, instance: object, _owner: type | None = None) -> Result:
        if instance is None:
            return cast(Result, self)
        return cast(Result, vars(instance).setdefault(self._compute.__name__, self._compute(instance)))
