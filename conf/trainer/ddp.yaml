defaults: [default]

strategy: ddp
devices: auto  # every GPU, or else two CPU processes
