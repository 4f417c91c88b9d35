"""The section on fairness: how the levels of a protected attribute fare against a reference level."""
