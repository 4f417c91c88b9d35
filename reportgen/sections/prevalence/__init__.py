"""What --prevalence changes: the figures on these rows, beside those to expect in use."""
