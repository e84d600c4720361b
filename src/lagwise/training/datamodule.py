"""Batches of windows, gathered on the device from one flat tape."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import lightning as L
import numpy as np
import torch
from torch import Tensor

from lagwise.core.window import Window
from lagwise.data.tape import Part, Tape, thin
from lagwise.models.network import Network

VALIDATION_WINDOWS = 1024, 4096
VALIDATION_POSITIONS = 4096, 32768  # where a window gives a label at each of its positions


class Batch(NamedTuple):
    """Labels travel beside the window, never in it."""

    window: Window
    labels: Tensor  # [batch, origins, block, channels]
    usable: Tensor  # bool, like labels
    fresh: int  # rows that a stateful network has yet to read
    continues: Tensor | None = None  # [batch]: whether a lane goes on from the batch before


class Epochs:
    """The training batches for Lightning. Batch k depends on k alone, so resuming is exact."""

    def __init__(self, data: "Windows") -> None:
        self.data = data

    def __len__(self) -> int:
        return self.data.epoch_steps

    def __iter__(self) -> Iterator[Batch]:
        assert self.data.trainer is not None
        first = self.data.trainer.current_epoch * len(self)
        for step in range(first, first + len(self)):
            yield self.data.batch(step)


class Windows(L.LightningDataModule):
    """Lag windows in shuffled passes; for a stateful network, lanes that read on through the tape.

    `bptt` is the length of a lane's chunk, through which gradients flow.
    """

    def __init__(
        self,
        tape: Tape,
        train: Part,
        val: Part,
        network: Network,
        batch_size: int,
        bptt: int,
        seed: int,
    ) -> None:
        super().__init__()
        blueprint = network.blueprint
        self.tape, self.train, self.val, self.seed = tape, train, val, seed
        self.stateful, self.reach, self.block = network.stateful, network.reach, network.block
        self.forgets = bool(blueprint.vocabulary)
        self.span = bptt if self.stateful else blueprint.lookback if blueprint.vocabulary else 1
        self.items = self._chunks(train)
        if self.stateful:  # a few lanes already hold much of a short series
            batch_size = min(batch_size, max(8, len(self.items) // 4))
        self.batch_size = min(batch_size, len(self.items))
        positions = self.span if self.stateful else network.positions
        self.work = self.batch_size * positions * sum(p.numel() for p in network.parameters())
        self.epoch_steps = self.pass_steps(1)
        self.rank, self.world = 0, 1

    def _chunks(self, part: Part) -> Tensor:
        """The last origin of each run of `span` origins, track by track."""
        if self.span == 1:
            return part.origins
        track = self.tape.track(part.origins)
        _, counts = track.unique_consecutive(return_counts=True)
        first, last = part.origins[counts.cumsum(0) - counts], part.origins[counts.cumsum(0) - 1]
        chunks = (last - first) // self.span + 1
        place = torch.arange(int(chunks.sum())) - (chunks.cumsum(0) - chunks).repeat_interleave(
            chunks
        )
        return first.repeat_interleave(chunks) + (place + 1) * self.span - 1

    def pass_steps(self, processes: int) -> int:
        """Steps in one pass over the training rows."""
        return -(-len(self.items) // (self.batch_size * processes))

    def margin(self) -> float:
        """The share of its base's error that a network must remove to be believed.

        Short series teach it to mend a base that has seen few rows, which is not the base that it
        will meet at their end.
        """
        rows_each = int(self.train.usable[:, 0].sum()) / len(self.tape.starts)
        return min(0.5, 4 / rows_each)

    def setup(self, stage: str) -> None:
        assert self.trainer is not None
        self.rank, self.world = self.trainer.global_rank, self.trainer.world_size
        device = self.trainer.strategy.root_device
        self.validation = self._validation_ends().to(device)
        self.tape, self.items = self.tape.to(device), self.items.to(device)
        self.usable = self.train.usable.to(device), self.val.usable.to(device)
        self._shuffled = lru_cache(1)(self._shuffle)
        lanes = self.batch_size * self.world
        self.lanes = torch.arange(self.rank, lanes, self.world, device=device)
        # Lanes start spread over the tape and out of step, so that chunks do not all break alike.
        self.lane_starts = self.lanes * len(self.items) // lanes
        self.lane_phases = self.lanes * 37 % self.span * (len(self.items) > 2)
        self.first_chunks = self.tape.track(self.items - (self.span - 1))
        self.first_chunks = self.first_chunks != self.first_chunks.roll(1)
        self.first_chunks[0] = True

    def teardown(self, stage: str) -> None:
        del self._shuffled

    def _validation_ends(self) -> Tensor:
        """So few that validating costs about a tenth of training, within bounds."""
        least, most = VALIDATION_WINDOWS if self.span == 1 else VALIDATION_POSITIONS
        positions = self.epoch_steps * self.batch_size * self.span // (9 if self.stateful else 3)
        return thin(self._chunks(self.val), -(-min(max(positions, least), most) // self.span))

    def _shuffle(self, number: int) -> Tensor:
        """This rank's share of one pass. No window is met twice, unless ranks outnumber them."""
        rng = np.random.default_rng([self.seed, number])
        steps = self.pass_steps(self.world)
        order = rng.permutation(len(self.items))
        order = np.resize(order, max(len(order), ((steps - 1) * self.batch_size + 1) * self.world))
        share = torch.from_numpy(order[self.rank :: self.world].copy())
        if self.items.is_cuda:  # from pinned memory, so that the GPU is not waited for
            share = share.pin_memory().to(self.items.device, non_blocking=True)
        origins = self.items[share]
        return origins - int(rng.integers(self.span)) * (len(self.items) > 2)

    def batch(self, step: int) -> Batch:
        if not self.stateful:
            number, place = divmod(step, self.pass_steps(self.world))
            ends = self._shuffled(number)[place * self.batch_size : (place + 1) * self.batch_size]
            return self._gather(ends, self.span, self.usable[0])
        chunk = (self.lane_starts + step) % len(self.items)
        continues = ~self.first_chunks[chunk]
        if self.forgets:  # a prompt starts from nothing, so that must be a familiar place to be
            continues &= (self.lanes + step) % 16 > 0
        batch = self._gather(self.items[chunk] - self.lane_phases, self.span, self.usable[0])
        return batch._replace(continues=continues)

    def _gather(self, ends: Tensor, fresh: int, usable: Tensor) -> Batch:
        rows = self.reach + fresh - 1 if self.stateful else self.reach
        spanned = self.tape.labels(ends - (self.span - 1), self.span - 1 + self.block, usable)
        labels, mask = (part.unfold(1, self.block, 1).transpose(2, 3) for part in spanned)
        window = self.tape.window(ends, rows, self.block)
        if (
            self.span > 1
        ):  # the padding before a series is no place to forecast its first value from
            started = ends[:, None] - torch.arange(self.span - 1, -1, -1, device=ends.device)
            first = self.tape.starts[self.tape.track(ends), None]
            mask = mask & (started >= first)[:, :, None, None]
        return Batch(window, labels, mask, fresh)

    def train_dataloader(self) -> Epochs:
        return Epochs(self)

    def val_dataloader(self) -> "Batches":
        """Every rank scores all of it, so that each window counts once and all ranks agree."""
        fresh = self.span * 3  # a carried state warms up on the two chunks before
        size = max(1, 1024 // self.span if self.span == 1 else 4096 // self.span)
        batches = [self._gather(e, fresh, self.usable[1]) for e in self.validation.split(size)]
        return Batches(batches)

    def transfer_batch_to_device(self, batch: Any, device: torch.device, index: int) -> Any:
        return batch  # it was gathered there


class Batches:
    """Lightning would take a plain list for a list of loaders."""

    def __init__(self, batches: list[Batch]) -> None:
        self.batches = batches

    def __len__(self) -> int:
        return len(self.batches)

    def __iter__(self) -> Iterator[Batch]:
        return iter(self.batches)
