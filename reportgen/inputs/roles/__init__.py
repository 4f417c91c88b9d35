"""Names give the columns their roles: a flag, a tool's layout, the words of a header, or the wide layout."""
