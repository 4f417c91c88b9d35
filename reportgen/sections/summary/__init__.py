"""Page one: who leads, whether the lead is real, and what to do next."""
