# @package _global_
# Your model beside the usual baselines, over seeds. It ends with a paper's table, tables/results.tex.
defaults:
  - override /tokenizer: word
  - override /recovery: hmean # on words, by probability

paper:
  model: ??? # yours, which the others are tested against
  labels: null # a column, for purity, NMI and F1
  measures: [npmi@10, td@25]
  others: [] # folders with other tools' results

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: ${paper.model},lda,prodlda,combined_tm,etm,ecrtm,fastopic
      seed: range(5)
  callbacks:
    tables:
      _target_: topicpiece.sweep.tables.Tables
      against: ${paper.model}
      labels: ${paper.labels}
      measures: ${paper.measures}
      others: ${paper.others}
