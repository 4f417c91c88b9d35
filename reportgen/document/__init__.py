"""A document is typed blocks, which every format walks. Nothing here knows of a record or a section."""
