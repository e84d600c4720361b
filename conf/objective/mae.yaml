_target_: lagwise.models.objectives.Point
power: 1
relative: 0
