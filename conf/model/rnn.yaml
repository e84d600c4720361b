_target_: lagwise.models.heads.recurrent.RNN
width: 64
layers: 1
dropout: 0.0
