"""The checks behind the findings. Each looks for one cause, and says what it saw and what to do."""
