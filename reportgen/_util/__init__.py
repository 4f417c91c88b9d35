"""Errors, paths and wording, which every layer uses."""
