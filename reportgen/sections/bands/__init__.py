"""This section says how far apart the scores keep the two classes, and what each tenth of the rows holds."""
