# @package _global_
# The textbook recipe: a 4-10-1 MLP on a noisy sine, fed its own output for 64 steps.
defaults:
  - override /model: mlp
  - override /data: sine
  - override /optimizer: adam
  - override /schedule: constant

model: {width: 10, layers: 1, base: none, block: 1, scaling: none, init: xavier}
data: {lookback: 4, horizon: 64, split: [604, 0, 396], batch_size: 16, log: false, time_features: false}
optimizer: {lr: 0.005}
trainer: {max_epochs: 10, gradient_clip_val: null}
