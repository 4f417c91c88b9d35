"""Whether the scores have moved since development."""
