"""Each section answers one question of a report. `section.py` says what it declares, and `catalog.py` lists them.

A small section is one module, with its record types, measuring, checks and blocks in that order. A large one is a
folder with a file for each. The charts are in `charts/`.
"""
