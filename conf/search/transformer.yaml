# @package _global_
defaults:
  - default
  - override /model: transformer

hydra:
  sweeper:
    params:
      model.width: choice(16, 32, 64, 128)
      model.layers: choice(1, 2, 3)
      model.dropout: choice(0.0, 0.1, 0.2)
      model.heads: choice(1, 2, 4)
