# @package _global_
# The same tutorial with a full-size encoder-decoder. It wants a GPU.
defaults:
  - stock_lstm
  - override /model: seq2seq
  - _self_

model: {width: 512, heads: 8, layers: 6, dropout: 0.1}
