"""From documents to words, pieces and embeddings.

Start at `cleaning`, which turns texts into a `corpus` of words. `vocabulary` chooses the words, and
`tokenizers` cuts them into pieces. `embeddings` and `word_vectors` give vectors, `keywords` finds
the user's among the words, and `cache` keeps what was costly.
"""
