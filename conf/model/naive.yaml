# The last value.
baseline: naive
