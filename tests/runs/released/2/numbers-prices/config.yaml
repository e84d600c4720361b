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
  name: lstm
  base: none
  block: auto
  stateful: auto
  scaling: auto
  patches: 12
  bptt: 64
  embedding: 64
  init: zero
  _target_: lagwise.models.heads.recurrent.LSTM
  width: 4
  layers: 1
  dropout: 0.0
data:
  name: stock
  path: prices.csv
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
  prices: true
  returns: true
  log: auto
  joint: false
  time_features: false
  lookback: 12
  horizon: 2
  stride: 1
  origin_time: null
  split: null
  batch_size: 128
objective:
  _target_: lagwise.models.objectives.StudentT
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
  max_steps: 40
  max_epochs: null
  gradient_clip_val: 1.0
  enable_progress_bar: true
members:
- *id001
overrides:
- model.width=4
- trainer.max_steps=40
- optimizer.lr=0.02
- data.horizon=2
- model.base=none
- data=stock
- model=lstm
- data.lookback=12
- data.path='prices.csv'
data_hash: a993dee968189f9c9d03f0a165335a4baf07cf9e0c832b3c10857586dfb03f50
