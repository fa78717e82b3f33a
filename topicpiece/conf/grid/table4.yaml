# @package _global_
# The BPE paper's Table 4. Its models are on pieces, with the word models' hyperparameters.
paper:
  space: words

hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: lda,dmr,prodlda,combined_tm
      tokenizer: llama
      seed: range(5)
  callbacks:
    tables:
      _target_: topicpiece.sweep.tables.Tables
      recoveries: true
