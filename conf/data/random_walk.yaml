generator: lagwise.data.synthetic.random_walk
length: 2000
seed: 0
noise: 1.0
