"""The one pipeline behind the command line, Hydra and Python."""
