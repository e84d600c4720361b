_target_: lagwise.models.objectives.Quantile
