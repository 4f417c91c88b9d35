"""Turns rows into summaries. `summaries` says what can be asked; nothing else here is for the sections."""
