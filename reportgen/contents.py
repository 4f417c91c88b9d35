"""The sections of a report, in order. Each is a folder in sections/, with a template of the same name."""

PAGE_ONE = "summary"
SECTIONS = (
    "findings",
    "comparison",
    "runs",
    "tradeoffs",
    "changes",
    "curves",
    "thresholds",
    "errors",
    "calibration",
    "slices",
    "folds",
    "learning",
    "data",
    "methods",
)
