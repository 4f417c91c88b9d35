"""These are the types that the section on prevalence adds to the record."""
