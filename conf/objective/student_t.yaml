_target_: lagwise.models.objectives.StudentT
