"""The section on changes: what moved since the earlier builds, and whether they were judged on the same rows."""
