# @package _global_
# An Optuna search of the optimiser alone, for any network. It minimises the validation loss.
defaults:
  - override /hydra/sweeper: optuna

hydra:
  sweeper:
    direction: minimize
    n_trials: 20
    n_jobs: 2  # trials proposed at a time, and so the most that a launcher runs side by side
    sampler:
      seed: 0  # resume= needs one
      n_startup_trials: 8
    params:
      optimizer.lr: tag(log, interval(0.0003, 0.02))
      optimizer.weight_decay: tag(log, interval(0.001, 0.3))
