"""Metrics are declared here: how each kind is computed, the built-in ones, and each report's registry of them."""
