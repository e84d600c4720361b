_target_: lagwise.models.heads.recurrent.GRU
width: 64
layers: 1
dropout: 0.0
