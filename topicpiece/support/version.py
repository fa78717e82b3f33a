"""The version, apart from the package's public names, so that any layer can import it."""

__version__ = "0.3.0"
