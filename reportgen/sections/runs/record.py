"""These are the types that the section on runs adds to the record."""

from typing import Literal

from reportgen.record.core import Part


class RunSpread(Part, frozen=True):
    mean: float
    sd: float | None  # null for a single run
    lowest: float
    highest: float


class Runs(Part, frozen=True):
    model: str
    median_run: str | None  # it gives the model's counts, thresholds and curves
    values: dict[str, dict[str, float | None]]  # by run, then by metric
    spreads: dict[str, RunSpread]  # by metric


class Settling(Part, frozen=True):
    """What would probably settle a tie, if the gap is real."""

    a: str
    b: str
    share_from_runs: float  # of the variance of their difference
    needs: Literal["rows", "runs", "either", "both", "no gap"]
    runs: int | None  # of each algorithm, on these rows
    rows: int | None  # with these runs
