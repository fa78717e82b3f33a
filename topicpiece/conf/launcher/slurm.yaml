# @package _global_
# An array of Slurm jobs with one GPU each. Add your site's hydra.launcher.partition and account.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 480
    gpus_per_node: 1
    cpus_per_task: 8
    mem_gb: 32
