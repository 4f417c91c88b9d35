"""Describes what the values of each column are like, and how they relate to the truth."""
