"""These are the types that the section on findings adds to the record."""
