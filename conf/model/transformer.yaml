_target_: lagwise.models.heads.transformer.Transformer
width: 32
heads: 2
layers: 2
dropout: 0.0
