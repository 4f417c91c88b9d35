"""These are the types that the section on tradeoffs adds to the record."""
