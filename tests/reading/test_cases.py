"""Each file in tests/cases stands for a kind of file, and expected.json holds its right reading."""

import json
from pathlib import Path

import pytest

from lagwise.core.errors import LagwiseError
from lagwise.core.table import Layout
from lagwise.data.reading import read
from lagwise.data.writing import clean_frame

FOLDER = Path(__file__).parents[1] / "cases"
CASES = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["file"])
def test_case(case):
    settings = dict(override.split("=") for override in case["overrides"])
    target = [settings["data.target"]] if "data.target" in settings else []
    layout = Layout(target=target, prices=settings["data"] == "stock")
    if "refuse" in case:
        with pytest.raises(LagwiseError) as refusal:
            read(FOLDER / case["file"], layout)
        assert all(word in str(refusal.value) for word in case["refuse"])
        return
    table = read(FOLDER / case["file"], layout, ahead=3)
    frame, expect = clean_frame(table).dropna(), case["expect"]
    assert len(frame) == expect["observed"]
    assert table.ids == expect.get("series")
    for row, end in [(0, "first"), (-1, "last")]:
        if end in expect:
            assert frame["time"].iloc[row].startswith(expect[end][0])
            assert frame.iloc[row, -1] == expect[end][1]
