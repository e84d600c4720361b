# Exponential smoothing with a season and a damped trend, fitted afresh to each window.
baseline: smoothing
