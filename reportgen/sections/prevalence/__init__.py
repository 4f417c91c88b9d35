"""This section says what --prevalence changes: the figures on these rows, beside those to expect in use."""
