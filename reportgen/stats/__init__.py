"""Statistics on NumPy arrays. Nothing here knows of files, options or reports."""
