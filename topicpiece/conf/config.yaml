defaults:
  - schema
  - data: demo
  - tokenizer: bpe
  - model: prodlda
  - recovery: attribution
  - trainer: auto
  - _self_
  - experiment: null
  # A job's folder is its run folder, and progress goes to standard error.
  - override hydra/job_logging: none

hydra:
  job:
    chdir: false
  sweep:
    subdir: ${hydra.job.num}
