_target_: lagwise.models.heads.mlp.MLP
width: 128
layers: 2
dropout: 0.0
patches: 1  # it reads the whole window at once anyway
