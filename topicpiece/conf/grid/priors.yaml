# @package _global_
# For lda and dmr. The paper gives no grid; this one spans its Table 8.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.alpha: 0.1,0.5,1
      model.eta: 0.0001,0.001,0.01
