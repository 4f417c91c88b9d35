"""This package holds the record: everything that a report shows, and no input rows."""
