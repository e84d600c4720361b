# The mean of the training rows.
baseline: mean
