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
  name: transformer
  base: linear
  block: auto
  stateful: true
  scaling: auto
  patches: 12
  bptt: 8
  embedding: 64
  init: zero
  _target_: lagwise.models.heads.transformer.Transformer
  width: 4
  heads: 2
  layers: 1
  dropout: 0.0
data:
  name: csv
  path: state.csv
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
  lookback: 7
  horizon: 1
  stride: 1
  origin_time: null
  split: null
  batch_size: 128
objective:
  _target_: lagwise.models.objectives.Quantile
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
- model=transformer
- model.layers=1
- model.stateful=true
- model.bptt=8
- model.base=linear
- objective=quantile
- data.lookback=7
- data.path='state.csv'
data_hash: 46a5dd7357c23c540658d663f9f8e9fc7a3c8cd31622881c83255ef91c8c5754
