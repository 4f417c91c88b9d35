"""Checks a saved report against its inputs and against its own record."""
