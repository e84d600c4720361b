# @package _global_
# The M4 competition's hourly series, as a long table (unique_id, ds, y): give data.path.
defaults:
  - override /data: csv
  - override /objective: mae

data: {season: 24, horizon: 48, split: [1, 0, 0], lookback: 336, batch_size: 256}
