"""What the sections' presenting shares: the order and titles of the models, tables, and chart frames."""
