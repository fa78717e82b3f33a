defaults:
  - schema
  - data: demo
  - tokenizer: auto
  - recovery: auto
  - model: prodlda # which may choose a recovery
  - trainer: auto
  - logger: null
  - _self_
  - experiment: null
  - grid: null
  - launcher: null
  # A job's folder is its run folder, and progress goes to standard error.
  - override hydra/job_logging: none

hydra:
  output_subdir: null # run.json has the settings
  job:
    chdir: false
  sweep:
    dir: multirun/${topicpiece.sweep_name:}
    subdir: ${hydra.job.num}
  hydra_logging:
    loggers: # a sweep would print each request to the model hub
      httpx: { level: WARNING }
      httpx2: { level: WARNING }
  callbacks:
    outcome:
      _target_: topicpiece.sweep.outcome.Outcome
