"""This section says how the levels of a protected attribute fare against a reference level."""
