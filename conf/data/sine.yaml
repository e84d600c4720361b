generator: lagwise.data.synthetic.sine
length: 1000
seed: 0
rate: 0.01
noise: 0.2
