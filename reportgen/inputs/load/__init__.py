"""Stage 4: reads every cell as the plan says. It checks, refuses and raises doubts, but picks no column."""
