import pytest

import lagwise
from lagwise.runs.config import CONF

HEADS = sorted(f.stem for f in (CONF / "model").glob("*.yaml") if "_target_" in f.read_text())
HEAD = """
import torch
from torch import nn


class Mine(nn.Module):
    def __init__(self, inputs):
        super().__init__()
        self.cells, self.kept = nn.GRU(inputs, 8, batch_first=True), None

    def forward(self, x, state):
        first = state and state[0][None]
        {before}
        y, hidden = self.cells(x, first)
        state = (hidden[0],)
        {after}
        return y, state
"""
FAULTS = {
    "later input": {"before": "x = x - x.mean(1, keepdim=True)"},
    "each other's outputs": {"before": "x = x - x.mean(0)"},
    "in chunks": {"before": "first = None"},
    "state of zeros": {"before": "first = first if state else torch.ones(1, len(x), 8)"},
    "hidden state on self": {"before": "first = self.kept", "after": "self.kept = hidden.detach()"},
    "no gradient reaches cells": {"after": "y = y.detach()"},
    "variance is left": {"after": "y = y * 0"},
    "batch first": {"after": "state = (hidden,)"},
    "tuple of tensors": {"after": "state = hidden[0]"},
    "fixed shape": {"after": "state = (y,)"},
    r"\[batch, time, any width\]": {"after": "y = y[:, -1]"},
    "chunks, it raised RuntimeError": {"before": "first = state and state[0]"},
}


def write_head(here, before="", after=""):
    (here / "mine.py").write_text(HEAD.format(before=before, after=after))
    (here / "conf/model").mkdir(parents=True)
    (here / "conf/model/mine.yaml").write_text("_target_: mine.Mine\n")


@pytest.mark.parametrize("name", HEADS)
def test_every_head_keeps_the_contract(here, name):
    lagwise.check_head(name, "++model.layers=2", "++model.dropout=0.1")


def test_a_sound_head_of_a_user_passes(here):
    write_head(here)
    lagwise.check_head("mine")


@pytest.mark.parametrize("message", FAULTS)
def test_a_broken_head_is_caught(here, monkeypatch, message):
    monkeypatch.setattr("lagwise.runs.contract.OVERFIT_STEPS", 20)
    write_head(here, **FAULTS[message])
    with pytest.raises(lagwise.LagwiseError, match=message):
        lagwise.check_head("mine")


def test_a_baseline_is_not_a_head(here):
    with pytest.raises(lagwise.LagwiseError, match="not a head"):
        lagwise.check_head("naive")
