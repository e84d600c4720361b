# @package _global_
defaults:
  - default
  - override /model: mlp

hydra:
  sweeper:
    params:
      model.width: choice(32, 64, 128, 256, 512)
      model.layers: choice(1, 2, 3)
      model.dropout: choice(0.0, 0.1, 0.2)
