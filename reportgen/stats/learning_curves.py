"""Learning curves as they are read. They hold no test rows."""

from dataclasses import dataclass

from reportgen.stats.arrays import Array


@dataclass(frozen=True)
class CurveRuns:
    """One model's learning curve: a value for each step (a training size or an epoch) and run."""

    model: str
    axis: str  # train_size or epoch
    measure: str  # score or error
    steps: Array
    train: Array | None  # steps by runs; NaN where a run lacks a step
    validation: Array
    paired: bool  # a run is the same fold at every step
