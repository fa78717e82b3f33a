# @package _global_
# The runs behind the BPE paper's Tables 5 and 6.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model: lda,dmr,prodlda,combined_tm
      tokenizer: word,llama
      seed: range(15)
