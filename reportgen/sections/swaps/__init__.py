"""This section says what changes if we switch: the rows that are fixed and broken, and the swap set."""
