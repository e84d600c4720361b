"""Lightning's advice is for those who write the Trainer's arguments, not for our users."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

TALKATIVE = ("lightning.pytorch", "lightning.fabric", "torch.multiprocessing.spawn")


@contextmanager
def quiet() -> Iterator[None]:
    levels = {logger: logger.level for logger in map(logging.getLogger, TALKATIVE)}
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="lightning|torch")
        for logger in levels:
            logger.setLevel(logging.ERROR)
        try:
            yield
        finally:
            for logger, level in levels.items():
                logger.setLevel(level)
