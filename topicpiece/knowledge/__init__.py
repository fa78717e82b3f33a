"""Names for topics: from their own words (`titles`), from articles, or from a language model.

A *source* holds titled articles. `discovery` chooses those that are like the corpus, `matching` and
`probabilities` rank them for a topic, and `naming` gives the names.
"""
