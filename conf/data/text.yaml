# @package _global_
# Any text file. With no data.path, the English of Python's own reference manual.
defaults:
  - override /objective: categorical

data:
  tokens: char
  vocabulary: 10000
  lookback: 16
  batch_size: 16

optimizer:
  lr: 0.01
