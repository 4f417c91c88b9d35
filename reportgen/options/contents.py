"""The names of the sections, for --section and --help. A test keeps them in step with sections/catalog.py."""

PAGE_ONE = "summary"
APPENDIX = ("findings", "metrics", "calibration", "data", "methods")
SECTIONS = (
    "comparison",
    "runs",
    "tradeoffs",
    "changes",
    "curves",
    "errors",
    "suspects",
    "swaps",
    "thresholds",
    "automation",
    "bands",
    "prevalence",
    "segments",
    "slices",
    "fairness",
    "stability",
    "periods",
    "folds",
    "learning",
    *APPENDIX,
)
UNNUMBERED = (PAGE_ONE, "about", "signoff")
DETAILS = ("brief", "standard", "full")

SECTION_TEMPLATES = {name: f"sections/{name}.html" for name in (*UNNUMBERED, *SECTIONS)}
