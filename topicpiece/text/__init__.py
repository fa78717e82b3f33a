"""From documents to words, pieces and embeddings."""
