"""This section says how many of the true labels may be wrong, and whether that matters."""
