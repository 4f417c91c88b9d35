"""These are the types that the section on methods adds to the record."""
