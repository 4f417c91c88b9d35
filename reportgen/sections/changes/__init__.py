"""This section says what moved since the earlier builds, and whether they were judged on the same rows."""
