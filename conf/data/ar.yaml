generator: lagwise.data.synthetic.autoregression
length: 5000
seed: 0
coefficients: [0.8]
noise: 1.0
