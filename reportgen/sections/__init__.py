"""A folder for each question that a report answers. `reportgen/contents.py` lists them.

| File | Holds | Note |
| --- | --- | --- |
| record.py | A `Conclusion`, and any of `Fields`, `ModelFields` and `ClassFields` | its keys in the record |
| measure.py | `measure(review)`, and `look(scores, facts, options)` if it needs tallies | optional |
| checks.py | `CHECKS` for findings, `SCOPES` for the suffixes of rules | optional |
| present.py | `title`, `conclude` and `word`, and `Helpers` for its template | sees only the record |
| charts.py | `CHARTS`, and the user's `texts` that they show | optional; sees only the record |
"""
