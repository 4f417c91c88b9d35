"""Reads predictions a batch at a time, for the stream and Spark engines."""
