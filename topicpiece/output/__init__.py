"""A table or a figure, to a file or the terminal."""
