generator: lagwise.data.synthetic.mackey_glass
length: 3000
seed: 0
delay: 17
every: 6
noise: 0.0
