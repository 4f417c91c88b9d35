"""The record: everything that a report shows, and no input rows."""
