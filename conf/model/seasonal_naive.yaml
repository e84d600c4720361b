# The value one season earlier.
baseline: seasonal_naive
