"""This section says how the results move over time."""
