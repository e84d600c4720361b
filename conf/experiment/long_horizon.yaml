# @package _global_
# The long-horizon benchmark on an ETT file: give data.path and data.horizon (96, 192, 336 or 720).
defaults:
  - override /data: csv
  - override /objective: mse

data: {target: all, split: [8640, 2880, 2880], horizon: 96, log: false, batch_size: 256}
model: {base: linear, scaling: window, layers: 1, dropout: 0.4}
optimizer: {lr: 0.001}
trainer: {max_steps: 400}
ensemble: 3
vary: {lookback: [336, 168, 504]}
