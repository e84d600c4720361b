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
  base: blend
  block: auto
  stateful: auto
  scaling: auto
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
  path: panel.csv
  time: null
  series: null
  target: y
  past: x
  future: deal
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
  log: true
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
- data=csv
- model.width=4
- trainer.max_steps=40
- optimizer.lr=0.02
- model=mlp
- model.base=blend
- data.target='y'
- data.future='deal'
- data.past='x'
- data.horizon=2
- data.lookback=14
- data.log=true
- data.path='panel.csv'
data_hash: 99b48885ac6768eeeb4a525df87fbce81149ac3d6edae4162e8e179ed073752e
