"""Stage 2: recognisers. Each is a pure function from profiles and flags to readings, and all of them run."""
