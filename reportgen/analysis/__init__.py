"""Predictions in, Record out: one module for each question that the report answers."""
