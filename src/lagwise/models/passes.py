"""Running a stepper from many origins: window by window, or in one pass with a carried state."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from lagwise.core.window import Prediction, State
from lagwise.data.tape import Tape
from lagwise.models.stepper import Stepper

CELLS = 2**18  # values in a batch: few enough to stay in the processor's cache
CHUNK = 256  # the most rows of a track that one call reads


class Stop(NamedTuple):
    """A batch of origins, with the first block predicted from each."""

    places: Tensor  # in the origins that were asked for
    prediction: Prediction  # for one origin each
    state: State | None


def predictions(
    model: Stepper, tape: Tape, origins: Tensor, *, states: bool = False, paths: int = 1
) -> Iterator[Stop]:
    """Visit every origin once. With `states`, each comes with the state that a rollout needs."""
    if not len(origins):
        return
    width = max(model.reach, model.block * model.objective.outputs) * tape.values.shape[1]
    width = max(width, 32 * model.positions)
    size = max(1, min(max(CELLS // width, 256), 4096) * min(paths, 4) // paths)
    if not model.stateful:
        for index in torch.arange(len(origins), device=origins.device).split(size):
            window = tape.window(origins[index], model.reach, model.block)
            yield Stop(index, *model(window))
    elif states:
        yield from _rebatched(_one_pass(model, tape, origins, states=True), size)
    else:
        yield from _one_pass(model, tape, origins, states=False)


def _one_pass(model: Stepper, tape: Tape, origins: Tensor, states: bool) -> Iterator[Stop]:
    """Read each track from its first row, tracks side by side.

    A head tells its state only at the end of a call, so with `states` each origin ends one.
    """
    tracks, lane = tape.track(origins).unique_consecutive(return_inverse=True)
    depth = origins - tape.starts[tracks[lane]]
    for group in torch.arange(len(tracks), device=origins.device).split(64):
        members = torch.nonzero((lane >= group[0]) & (lane <= group[-1]))[:, 0]
        depths, order = depth[members].sort(stable=True)
        members, starts = members[order], tape.starts[tracks[group]]
        edges = (starts // tape.period + 1) * tape.period - model.block  # which no window may pass
        room = (edges - starts)[lane[members] - group[0]].flip(0).cummin(0).values.flip(0)
        state, read, done = None, 0, 0
        while done < len(members):
            fresh = (
                min(read + CHUNK, int(depths[done if states else -1]) + 1, int(room[done])) - read
            )
            # A short track's lane reads on into other tracks, where nothing is asked of it.
            ends = (starts + read + fresh).minimum(edges) - 1
            read += fresh
            upto = int(torch.searchsorted(depths, read))
            wanted = read - int(depths[done]) if upto > done else 1
            window = tape.window(ends, model.reach + fresh - 1, model.block)
            prediction, state = model(window, state, fresh, wanted)
            if upto > done:
                index = members[done:upto]
                where = lane[index] - group[0], depths[done:upto] - read
                kept = tuple(part[where[0]] for part in state) if states and state else None
                yield Stop(index, Prediction(*(part[where][:, None] for part in prediction)), kept)
            done = upto


def _rebatched(stops: Iterator[Stop], size: int) -> Iterator[Stop]:
    waiting: list[Stop] = []

    def joined() -> Stop:
        index, prediction, state = zip(*waiting, strict=True)
        return Stop(
            torch.cat(index),
            Prediction(*map(torch.cat, zip(*prediction, strict=True))),
            tuple(map(torch.cat, zip(*state, strict=True))),
        )

    count = 0
    for stop in stops:
        waiting.append(stop)
        if (count := count + len(stop.places)) >= size:
            yield joined()
            waiting, count = [], 0
    if waiting:
        yield joined()
