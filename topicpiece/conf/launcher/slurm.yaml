# @package _global_
# An array of Slurm jobs, with one GPU each unless all run on the CPU.
# Add your site's hydra.launcher.partition and account.
defaults:
  - override /hydra/launcher: submitit_slurm

hydra:
  launcher:
    timeout_min: 480
    gpus_per_node: ${topicpiece.gpus_a_job:}
    cpus_per_task: 8
    mem_gb: 32
