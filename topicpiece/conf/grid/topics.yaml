# @package _global_
# How many topics, and are they stable?
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.topics: 10,20,30,50,75,100
      seed: range(3)
