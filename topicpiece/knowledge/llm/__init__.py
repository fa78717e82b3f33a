"""A language model that the user has named: it names topics, and takes a study's tasks."""
