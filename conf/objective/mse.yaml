_target_: lagwise.models.objectives.Point
power: 2
