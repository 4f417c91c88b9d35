"""Stage 2 holds the recognisers. Each is a pure function from profiles and flags to readings, and all of them run."""
