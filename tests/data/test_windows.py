"""The window slicer and the splits against brute force."""

import numpy as np
import pytest
import torch
from frames import counted, noise, panel
from hypothesis import given, settings
from hypothesis import strategies as st

from lagwise import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.panel import Encoding, Panel
from lagwise.data.reading import read
from lagwise.data.scales import soft_exp, soft_log
from lagwise.data.splits import split_table
from lagwise.data.tape import thin

quick = settings(max_examples=25, derandomize=True, deadline=None)


def laid_out(frame, reach, ahead=1):
    table = read(frame, Layout(), ahead)
    everything = table.starts[:-1], table.ends
    flags = dict.fromkeys(("log", "returns", "joint", "calendar"), False)
    return Panel(table, Encoding.measure(table, everything, **flags), reach), everything


@quick
@given(st.lists(st.integers(5, 30), min_size=2, max_size=4), st.integers(1, 12), st.integers(1, 4))
def test_every_window_and_label_of_a_panel(lengths, lookback, horizon):
    frame = panel(lengths)
    laid, everything = laid_out(frame, max(lookback, horizon) + 1, horizon)
    origins = laid.origins(everything, horizon)
    window, labels = laid.tape.window(origins, lookback), laid.tape.labels(origins, horizon)[0]
    seen = laid.restore(window.values, origins).where(window.observed, torch.nan)
    found = torch.cat([seen, laid.restore(labels, origins)], 1)[..., 0]
    padded = [np.r_[[np.nan] * (lookback - 1), rows.y] for _, rows in frame.groupby("id")]
    span = lookback + horizon
    expected = [y[first : first + span] for y in padded for first in range(len(y) - span + 1)]
    np.testing.assert_allclose(found, expected, atol=1e-9)


def test_a_gap_holds_the_value_before_it_and_is_no_label():
    laid, everything = laid_out(counted([1.0, 2.0, np.nan, 4.0, 5.0], time=range(5)), 4)
    origins = laid.origins(everything, 1)
    assert laid.restore(laid.tape.window(origins, 1).values, origins).flatten().tolist() == (
        pytest.approx([1, 2, 2, 4])
    )
    assert laid.tape.labels(origins, 1)[1].flatten().tolist() == [True, False, True, True]


def test_memory_follows_the_rows_and_not_the_lookback():
    sizes = [laid_out(counted(noise(20_000)), reach)[0].tape.values.nbytes for reach in (50, 500)]
    assert sizes[1] < 1.05 * sizes[0] < 10 * 20_000


@pytest.mark.parametrize(
    ("spec", "horizon", "sizes"),
    [
        (None, 1, [70, 10, 20]),
        (None, 25, [50, 25, 25]),
        ([0.5, 0, 0.5], 1, [50, 0, 50]),
        ([40, 10, 10], 1, [40, 10, 10]),
        (["2021-12-03", "2021-12-23"], 1, [70, 20, 10]),
    ],
)
def test_splits(spec, horizon, sizes):
    split = split_table(read(panel([100]), Layout(), horizon), spec, horizon)
    assert [int((end - begin)[0]) for begin, end in vars(split).values()] == sizes


def test_too_few_rows_names_those_needed_and_found():
    with pytest.raises(LagwiseError, match="need 31 rows, and there are 20"):
        split_table(read(panel([20]), Layout(), 10), None, 10)


@quick
@given(st.integers(1, 500), st.integers(1, 500))
def test_thinning_keeps_order_and_repeats_nothing(count, most):
    kept = thin(torch.arange(count), most)
    assert len(kept) == min(count, most) and (kept.diff() > 0).all()


@quick
@given(st.floats(-1e6, 1e6), st.floats(1e-3, 1e3))
def test_the_soft_logarithm_inverts_everywhere(value, knee):
    logs = soft_log(np.array([value]), np.array([knee]))
    assert value < knee or logs == pytest.approx(np.log(value))
    back = soft_exp(torch.from_numpy(logs), torch.tensor([knee], dtype=torch.float64))
    assert float(back) == pytest.approx(value, abs=1e-9)
