_target_: lagwise.models.objectives.Categorical
