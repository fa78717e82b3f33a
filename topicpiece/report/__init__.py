"""Tables and figures for people and papers."""
