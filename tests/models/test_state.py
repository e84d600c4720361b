"""One row at a time, in chunks or in one pass: the same forecasts."""

import numpy as np
import pandas as pd
import pytest
from frames import daily, noise, panel, weekly

STATEFUL = "model.stateful=true model.base=none model.bptt=16 trainer.max_steps=10 data.lookback=8 "


@pytest.mark.parametrize("head", ["rnn", "gru", "lstm", "transformer", "mlp"])
@pytest.mark.parametrize("block", [1, 3])
def test_stream_backtest_and_predict_agree(train, head, block):
    frame = daily(weekly(400), x=noise(400))
    run = train(
        frame, STATEFUL + f"model.block={block}", model=head, target="y", past="x", horizon=3
    )
    stream = run.stream(frame[:380])
    for row in frame[380:390].itertuples():
        streamed = stream.update(row.y, {"x": row.x})
        tested = run.backtest[run.backtest.origin == row.date]
        np.testing.assert_allclose(streamed.forecast, tested.forecast, atol=1e-4)
        assert streamed.time.tolist() == tested.time.tolist()
    np.testing.assert_allclose(streamed.forecast, run.predict(frame[:390]).forecast, atol=1e-4)


def test_neither_chunks_nor_neighbours_change_a_series(train, monkeypatch):
    frame = panel([300, 90, 200])
    run = train(frame, STATEFUL, model="lstm", horizon=2)
    together = run.predict(frame)
    monkeypatch.setattr("lagwise.models.passes.CHUNK", 7)
    apart = pd.concat(run.predict(rows) for _, rows in frame.groupby("id"))
    np.testing.assert_allclose(together.forecast, apart.forecast, atol=1e-4)


def test_a_window_model_streams_too_and_takes_a_gap(train):
    frame = daily(weekly(300))
    run = train(frame, "trainer.max_steps=10 model.base=none", horizon=2)
    frame.loc[291, "y"] = np.nan
    stream = run.stream(frame[:290])
    for value in frame.y[290:293]:
        stream.update(value)
    np.testing.assert_allclose(
        stream.forecast.forecast, run.predict(frame[:293]).forecast, atol=1e-5
    )
