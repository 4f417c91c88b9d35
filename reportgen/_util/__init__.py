"""This package holds errors, paths and wording, which every layer uses."""
