"""How the results move over time."""
