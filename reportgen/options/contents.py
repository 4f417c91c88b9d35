"""The sections of a report, in order. Each is a folder in sections/, with a template of the same name."""

PAGE_ONE = "summary"
SECTIONS = (
    "findings",
    "comparison",
    "swaps",
    "runs",
    "tradeoffs",
    "changes",
    "curves",
    "bands",
    "thresholds",
    "automation",
    "prevalence",
    "errors",
    "calibration",
    "slices",
    "fairness",
    "stability",
    "periods",
    "folds",
    "learning",
    "data",
    "methods",
)

DETAILS = ("brief", "standard", "full")
