"""`python train.py model=lstm data=stock` is `lagwise train model=lstm data=stock`."""

import sys

from lagwise.cli.main import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
