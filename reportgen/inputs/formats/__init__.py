"""Bytes and Python objects to Tables. Nothing here knows what a column is for."""
