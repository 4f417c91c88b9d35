"""These are the types that the section on data adds to the record."""
