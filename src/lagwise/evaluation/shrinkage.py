"""How much of a network's correction to keep.

The best checkpoint is partly lucky, and where validation is short its whole correction does worse
afterwards than none. A part of it does better than either.
"""

from collections.abc import Sequence

import torch

from lagwise.data.tape import Part, Tape, thin
from lagwise.models.forecasters import Ensemble, Rolled
from lagwise.models.network import Network
from lagwise.models.stepper import Baseline

USUAL, DOUBT = 0.3, 10.0  # the prior on the share: its centre, and its weight in horizons


def believed_share(tape: Tape, val: Part, networks: Sequence[Network], power: float) -> float:
    """The likeliest share, given the errors on `val` and a prior that counts less as it grows."""
    base, block = networks[0].base, networks[0].block
    if base is None or not len(val.origins):
        return 1.0
    origins = thin(val.origins, min(4096, max(64, 2**19 // block)))
    labels, usable = tape.labels(origins, block, val.usable)
    without, whole = (
        (forecaster(tape, origins, block).centre - labels)[usable]
        for forecaster in (Rolled(Baseline(base, block)), Ensemble(networks, point=True))
    )
    shares = torch.arange(21, dtype=torch.float64) / 20
    errors = torch.stack([without.lerp(whole, share).norm(power) for share in shares])
    errors, horizons = errors.clamp_min(1e-100), int(val.usable.sum()) / block
    doubt = DOUBT * (errors[-1] / errors[0]) ** 2  # luck does not remove most of an error
    surprise = horizons * errors.log() + doubt * (shares - USUAL) ** 2
    return float(shares[surprise.argmin()])
