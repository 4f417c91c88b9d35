"""A record goes in, and bytes come out. Nothing here computes a statistic."""
