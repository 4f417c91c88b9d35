"""These parts are shared by everything that presents a record."""
