"""From files, or from Python's objects, to documents and their columns."""
