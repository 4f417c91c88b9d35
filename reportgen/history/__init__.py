"""`reportgen history` writes one page for many saved reports."""
