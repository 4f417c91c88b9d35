"""Each folder answers one question of a report. `options/contents.py` lists them in order.

| File | Holds |
| --- | --- |
| record.py | The types that it adds to the record, which `sections/record.py` names, and its `Conclusion` |
| measure.py | `measure(review)`, and `from_tallies` if it needs the ranked scores; optional |
| checks.py | `CHECKS` for findings, and `SCOPES` for the suffixes of rules; optional |
| present.py | `title`, `conclude`, `word`, `blocks`, and `is_standard` if the standard report may do without it |
| charts.py | `CHARTS`; optional |

The last two see only the record.
"""
