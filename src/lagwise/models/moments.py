"""The normal equations of a regression on lags, in far less time than its windows take to write.

Neighbouring windows share all their rows but one. So over a run of them, the sum for lags i + 1 and
j + 1 is that for i and j, with one product added at the run's end and one taken from its start.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def _runs(origins: Tensor, chosen: Tensor, longest: int) -> tuple[Tensor, Tensor, Tensor]:
    """The first origin, the channel and the length of each run of chosen origins in a row."""
    channel, place = chosen.T.nonzero().T
    rows = origins[place]
    begins = F.pad((rows.diff() != 1) | (channel.diff() != 0), (1, 0), value=True)
    begins[:: min(longest, 2 * len(rows) // int(begins.sum()))] = True  # of like length, to stack
    first = begins.nonzero()[:, 0]
    return rows[first], channel[first], F.pad(first, (0, 1), value=len(rows)).diff()


def moments(values: Tensor, origins: Tensor, chosen: Tensor, lookback: int, ahead: int) -> Tensor:
    """The mean products of a window's lags and a one with its lags and the rows `ahead` of it:
    [lookback + 1, lookback + ahead]. `chosen` [origins, channels] says which windows count.
    """
    width = lookback + ahead
    if not chosen.any():
        return values.new_zeros(lookback + 1, width)
    first, channel, length = (part[:, None] for part in _runs(origins, chosen, 2 * width))
    place = torch.arange(int(length.max()) + width)
    runs = values[(first + 1 - lookback + place).clamp(max=len(values) - 1), channel]
    runs = runs.where(place < length + width - 1, 0)  # later rows must not even add their rounding
    oldest = runs.where(place < length, 0)
    entering, leaving = runs.gather(1, length + place[:width]), runs[:, :width]

    spectrum = (torch.fft.rfft(oldest).conj() * torch.fft.rfft(runs)).sum(0)
    top = torch.fft.irfft(spectrum, len(place))[None, :width]  # the oldest lag with each row
    changes = entering[:, :lookback].T @ entering - leaving[:, :lookback].T @ leaving
    diagonals = torch.cat([top, changes.as_strided((lookback - 1, width), (width + 1, 1))])
    products = diagonals.cumsum(0).as_strided((lookback, width), (width - 1, 1)).triu()
    products[:, :lookback] += products[:, :lookback].triu(1).T
    sums = torch.cat([oldest.sum()[None], (entering - leaving).sum(0)[:-1]]).cumsum(0)
    return torch.cat([products, sums[None]]) / length.sum()
