# @package _global_
# Checks in seconds that a sweep runs, before you give it hours.
model:
  hidden_units: 32
trainer:
  epochs: 1
