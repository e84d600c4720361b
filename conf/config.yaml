# Every default stands once: here, or in the file of its group. docs/settings.md explains each.
defaults:
  - _self_
  - objective: mse
  - optimizer: adamw
  - schedule: one_cycle
  - trainer: default
  - model: mlp
  - data: sine
  - experiment: null
  - search: null
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
levels: [80, 95]
patience: 4  # validations in a row, worse than the best, before training stops; null never stops early
ensemble: 1
vary:  # what the members of an ensemble take in turn, beside their seeds
  model: []
  lookback: []
folds: 1
sliding: false  # whether each fold drops as many old rows as it gains
refit: false
resume: null
trust: false  # true lets resume= import a head that is not part of lagwise

model:  # for every model; a head's own arguments are in its file
  name: ${hydra:runtime.choices.model}
  base: auto
  block: auto
  stateful: auto
  scaling: auto
  patches: 12
  bptt: 64
  embedding: 64
  init: zero

data:
  name: ${hydra:runtime.choices.data}
  path: null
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
  returns: ${.prices}
  log: auto
  joint: false
  time_features: true
  lookback: auto
  horizon: 1
  stride: 1
  origin_time: null
  split: null
  batch_size: 128

hydra:
  output_subdir: null
  job:
    name: train
    chdir: false
  help:
    app_name: lagwise
    template: |
      Train a model, judge it against simple baselines, and forecast.

        lagwise train model=lstm data=stock
        lagwise train data=csv data.path=sales.csv data.horizon=12
        lagwise train -m model=mlp,lstm seed=0,1,2

      Other commands: inspect, predict, evaluate, compare, generate, score.

      Choose from each group with group=name:

      $APP_CONFIG_GROUPS
      Change any setting with key=value, such as data.horizon=5 or optimizer.lr=0.001.
      --cfg job lists the settings, -m starts a sweep, and --hydra-help shows Hydra's own flags.
