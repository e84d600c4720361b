"""How many threads a training is worth."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch

WORK_PER_THREAD = 20_000_000  # multiplications in a forward pass


@contextmanager
def threads_for(work: int) -> Iterator[None]:
    """Threads that share a small step mostly wait for each other."""
    available = torch.get_num_threads()
    torch.set_num_threads(max(1, min(available, work // WORK_PER_THREAD)))
    try:
        yield
    finally:
        torch.set_num_threads(available)
