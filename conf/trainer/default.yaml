# Lightning's own arguments; add any other with +trainer.name=value.
accelerator: auto  # a CUDA GPU if there is one
strategy: auto
devices: 1
num_nodes: 1
precision: 32-true
max_steps: null  # with neither limit, the budget of steps follows the size of the data
max_epochs: null
gradient_clip_val: 1.0
enable_progress_bar: true
