_target_: lagwise.models.heads.seq2seq.Seq2Seq
width: 32
heads: 2
layers: 1
dropout: 0.0
