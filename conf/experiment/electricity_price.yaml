# @package _global_
# Day-ahead prices from an epftoolbox file: give data.path. The other columns are past covariates;
# data.future=rest declares them known in advance, as they are forecasts.
defaults:
  - override /data: csv
  - override /objective: mae

data: {target: OT, past: rest, lookback: 168, horizon: 24, split: [0.7, 0.1, 0.2], log: false}
model: {base: none, scaling: robust, width: 192, dropout: 0.1}
objective: {relative: 0.5}
optimizer: {weight_decay: 0.7}
trainer: {max_steps: 1500}
patience: null
ensemble: 4
