# @package _global_
# For the neural models. The paper gives no grid; this one spans its Table 8.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      model.layers: 1,2
      model.hidden_units: 512,1024,1536,2048,3072,4096
      model.dropout: 0,0.1,0.2
