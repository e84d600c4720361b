# For text: an n-gram model with Kneser-Ney smoothing, on the last `order` tokens.
baseline: markov
order: auto
