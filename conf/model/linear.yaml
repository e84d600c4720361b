# A ridge regression on the lag window, in closed form.
baseline: linear
