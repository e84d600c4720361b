_target_: lagwise.models.objectives.Point
power: 1
