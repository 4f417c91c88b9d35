"""From files and frames to Predictions: open the tables, then profile, propose, decide and load."""
