# @package _global_
# Tiny Shakespeare in minutes: give data.path.
defaults:
  - shakespeare_fast
  - _self_

data: {batch_size: 32}
model: {width: 384, embedding: 48, bptt: 48, dropout: 0.2}
optimizer: {lr: 0.005, weight_decay: 0.15, betas: [0.9, 0.99]}
schedule: {warmup: 0.03}
trainer: {max_steps: 7800}
