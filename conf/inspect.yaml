# Say how a file is read: lagwise inspect data=csv data.path=FILE
# Takes every data.* setting of train.
defaults: [config, _self_]

out: null  # a CSV file for the data as it was understood
