"""Gives the columns their roles, from a flag, a tool's layout, the words of a header, or the wide layout."""
