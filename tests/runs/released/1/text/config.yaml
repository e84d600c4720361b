seed: 0
levels:
- 80
- 95
patience: 4
ensemble: 1
vary:
  model: []
  lookback: []
folds: 1
sliding: false
refit: false
resume: null
trust: false
model: &id001
  name: gru
  base: auto
  block: auto
  stateful: auto
  scaling: auto
  patches: 12
  bptt: 16
  embedding: 4
  init: zero
  _target_: lagwise.models.heads.recurrent.GRU
  width: 16
  layers: 1
  dropout: 0.0
data:
  name: text
  path: ../../../../examples/weather.txt
  time: null
  series: null
  target: null
  past: null
  future: null
  static: null
  categorical: null
  decimal: null
  date_format: null
  encoding: null
  frequency: null
  season: null
  calendar: null
  prices: false
  returns: false
  log: auto
  joint: false
  time_features: true
  lookback: 16
  horizon: 1
  stride: 1
  origin_time: null
  split: null
  batch_size: 16
  tokens: char
  vocabulary: 10000
objective:
  _target_: lagwise.models.objectives.Categorical
optimizer:
  _target_: torch.optim.AdamW
  lr: 0.02
  weight_decay: 0.05
schedule:
  _target_: lagwise.training.schedules.one_cycle
  warmup: 0.1
trainer:
  accelerator: auto
  strategy: auto
  devices: 1
  num_nodes: 1
  precision: 32-true
  max_steps: 200
  max_epochs: null
  gradient_clip_val: 1.0
  enable_progress_bar: true
members:
- *id001
overrides:
- model.width=4
- trainer.max_steps=40
- optimizer.lr=0.02
- data=text
- model=gru
- model.embedding=4
- model.width=16
- trainer.max_steps=200
- model.bptt=16
- data.path='../../../../examples/weather.txt'
data_hash: 12847cbf638e39d61b9aac8e6f384a077eb0876aee8fc1e9050f33bb431961ff
