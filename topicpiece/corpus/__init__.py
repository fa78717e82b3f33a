"""From files to flat arrays of words, pieces and embeddings."""
