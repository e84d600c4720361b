# mse for one series. mae for a panel, where squares would obey its few wildest series.
_target_: lagwise.models.objectives.Point
power: auto
relative: 0
