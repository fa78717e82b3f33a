"""People's codes for a random sample of a run's texts, and what follows for all the texts.

`draw` chooses the sample, `sheet` writes and reads it, and `coding` checks its codes. `prediction`
learns them. `prevalence` and `effects` correct the predictions by the sample, so that their
intervals hold however bad the predictions are.
"""
