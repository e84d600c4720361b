# @package _global_
defaults:
  - default
  - override /model: lstm

hydra:
  sweeper:
    params:
      model.width: choice(16, 32, 64, 128)
      model.layers: choice(1, 2)
      model.dropout: choice(0.0, 0.1, 0.2)
