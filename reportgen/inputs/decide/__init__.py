"""Stage 3: one policy picks among the proposed readings, and the picks make the plan."""
