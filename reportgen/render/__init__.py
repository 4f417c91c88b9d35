"""Record in, bytes out. Nothing here computes a statistic."""
