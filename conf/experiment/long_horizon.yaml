# @package _global_
# The long-horizon benchmark on an ETT file: give data.path and data.horizon (96, 192, 336 or 720).
defaults:
  - override /data: csv

data: {target: all, split: [8640, 2880, 2880], horizon: 96, log: false}
model: {base: linear, scaling: window}
