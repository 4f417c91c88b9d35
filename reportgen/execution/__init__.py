"""Runs passes over the rows, on a bounded pool of threads or on Spark, and reports their progress."""
