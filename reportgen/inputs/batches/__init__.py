"""The stream and Spark engines read their inputs a batch at a time."""
