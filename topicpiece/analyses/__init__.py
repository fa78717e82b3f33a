"""How much of each topic there is in each group of documents, or in each period."""
