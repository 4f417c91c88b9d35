"""The parts of a Word file: its frame and styles, its text, its tables and its pictures."""
