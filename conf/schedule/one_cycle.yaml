_target_: lagwise.training.schedules.one_cycle
warmup: 0.1
