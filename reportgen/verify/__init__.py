"""The checks of a saved report against its inputs and against its own record."""
