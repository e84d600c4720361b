_target_: lagwise.models.objectives.Gaussian
