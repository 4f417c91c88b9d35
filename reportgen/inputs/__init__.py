"""Files and frames become Predictions here: the tables are opened, then profiled, proposed, decided and loaded."""
