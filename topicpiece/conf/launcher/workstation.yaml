# @package _global_
# One job a GPU or, if no job uses one, a core.
defaults:
  - override /hydra/launcher: joblib

hydra:
  launcher:
    n_jobs: ${topicpiece.parallel_jobs:}
    batch_size: 1
