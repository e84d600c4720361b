# @package _global_
# Tiny Shakespeare in seconds: give data.path. As in nanoGPT, all but the last tenth trains.
defaults:
  - override /data: text
  - override /model: lstm

data: {split: [0.9, 0, 0.1], batch_size: 64}
model: {width: 128, embedding: 32, bptt: 16}
optimizer: {lr: 0.025, betas: [0.9, 0.95]}
schedule: {warmup: 0.05}
trainer: {max_steps: 750}
