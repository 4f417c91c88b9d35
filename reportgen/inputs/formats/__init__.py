"""Bytes and Python objects become Tables. Nothing here knows what a column is for."""
