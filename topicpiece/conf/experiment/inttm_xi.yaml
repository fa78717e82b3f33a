# @package _global_
# The IntTM paper's Figure 2 (section 4.3): xi on its three Bayesian models, with each kind of
# source, and their intrusion study. `inttm` is `hdp` with xi.
defaults:
  - override /tokenizer: word

paper:
  corpus: null # to sweep over, where data.path and paper.provided are both named by it
  provided: ??? # the articles that were chosen for the corpus
  discovered: wikipedia
  source: provided

knowledge:
  # None at xi = 0, where the two sources thus make one job, which is fitted once.
  source: ${topicpiece.if_positive:${model.xi},${paper.${paper.source}}}
model:
  source_prior: paper
  alpha: 1
  options:
    eta_sum: 200
trainer:
  epochs: 1000
  prior_interval: 0

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: inttm,ntm,hlda
      model.xi: 0,0.5,1
      paper.source: provided,discovered
  callbacks:
    study:
      _target_: topicpiece.sweep.study.Study
      tasks: [word, topic]
      questions: 20
      discovered: ${paper.discovered}
