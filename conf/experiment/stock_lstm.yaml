# @package _global_
# The tutorial recipe: an LSTM on the scaled price level. It learns to copy yesterday's price.
defaults:
  - override /model: lstm
  - override /data: stock
  - override /objective: mse
  - override /optimizer: adam
  - override /schedule: constant

model: {width: 50, layers: 2, base: none, block: 1, scaling: series, patches: null, init: xavier}
data: {lookback: 5, returns: false, log: false, batch_size: 1}
trainer: {max_epochs: 100, gradient_clip_val: null}
patience: 10
