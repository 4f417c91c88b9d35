"""The engine is the only reader of rows. Sections ask `engine.Engine`, and get the types of `summaries`."""
