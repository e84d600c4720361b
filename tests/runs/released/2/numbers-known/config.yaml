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
  name: mlp
  base: none
  block: auto
  stateful: auto
  scaling: robust
  patches: 1
  bptt: 64
  embedding: 64
  init: zero
  _target_: lagwise.models.heads.mlp.MLP
  width: 4
  layers: 2
  dropout: 0.0
data:
  name: csv
  path: known.csv
  time: null
  series: null
  target: y
  past: null
  future: x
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
  lookback: 14
  horizon: 2
  stride: 1
  origin_time: null
  split: null
  batch_size: 128
objective:
  _target_: lagwise.models.objectives.Point
  power: auto
  relative: 0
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
- data=csv
- data.target='y'
- data.future='x'
- model.scaling=robust
- data.lookback=14
- data.path='known.csv'
data_hash: 49a4b53cc9dee8f69b56d35ddfaef66e43055c5ff703f18a8159f207dcd7c8f2
