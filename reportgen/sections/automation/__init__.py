"""This section says how much can be automated: accuracy against coverage as the confidence cut-off moves."""
