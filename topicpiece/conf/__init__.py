"""Hydra config groups. Defaults live in settings.py; a file here holds only what differs."""
