# @package _global_
# The M4 competition's hourly series, as a long table (unique_id, ds, y): give data.path.
# Every row trains, since the test values are in a file of their own.
defaults:
  - override /data: csv
  - override /objective: mae

data: {season: 24, horizon: 48, split: [1, 0, 0], lookback: 336, log: true, batch_size: 256}
model: {base: seasonal_naive, width: 384, dropout: 0.1}
objective: {relative: 1}
optimizer: {lr: 0.002}
trainer: {max_steps: 2000}
ensemble: 5
vary: {lookback: [336, 192, 336, 240, 384]}
