"""This section says whether the scores have moved since development."""
