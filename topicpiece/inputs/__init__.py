"""From files (`reading`), or from Python's objects (`python`), to documents and their columns.

`formats` chooses each file's reader. `metadata` and `covariates` encode columns for a model.
"""
