_target_: lagwise.models.objectives.Point
power: 2
relative: 0
