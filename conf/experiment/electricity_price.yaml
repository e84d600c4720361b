# @package _global_
# Day-ahead prices from an epftoolbox file: give data.path.
defaults:
  - override /data: csv
  - override /objective: mae

data: {target: OT, past: rest, lookback: 168, horizon: 24, split: [0.7, 0.1, 0.2], log: false}
