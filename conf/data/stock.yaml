# @package _global_
# Closing prices. With no data.path, the S&P 500 of 1999–2018 that the arch package ships.
defaults:
  - override /objective: student_t

data:
  prices: true
  lookback: 60  # a ridge, which picks τ elsewhere, cannot see volatility
  time_features: false
