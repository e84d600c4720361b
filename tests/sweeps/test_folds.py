import pandas as pd
import pytest

import lagwise

SHORT = ("data.length=200", "data.horizon=3", "trainer.max_steps=5")


@pytest.mark.parametrize("sliding", [False, True])
def test_folds_pool_into_one_backtest(here, sliding):
    whole = lagwise.train(None, *SHORT, quiet=True)
    run = lagwise.train(None, *SHORT, folds=3, sliding=sliding, quiet=True)
    keys = ["origin", "time", "step", "actual"]
    pd.testing.assert_frame_equal(run.backtest[keys], whole.backtest[keys])
    assert not run.backtest.duplicated(["origin", "step"]).any()
    errors = run.backtest["actual"] - run.backtest["forecast"]
    assert run.metrics["test"]["mse"] == pytest.approx((errors**2).mean())
    assert run.metrics["verdict"]["result"]
    assert len(run.record["trainings"]) == 3
    assert run.metrics["val"] == whole.metrics["val"]  # later folds validate on test rows
    first, last = whole.record["parts"]["train"], run.record["parts"]["train"]
    assert int(last["last"]) > int(first["last"])
    assert (last["rows"] == first["rows"]) if sliding else (last["first"] == first["first"])


def test_no_fold_learns_from_the_rows_that_it_forecasts(here):
    frame = pd.DataFrame({"y": [float(i * i % 17) for i in range(200)]})
    changed = frame.assign(y=frame["y"].where(frame.index < 185, 99.0))
    before, after = (
        lagwise.train(each, "trainer.max_steps=5", folds=4, quiet=True).backtest
        for each in (frame, changed)
    )
    columns = ["forecast", "lower_80", "upper_80"]
    early = before["origin"] <= 185
    pd.testing.assert_frame_equal(before.loc[early, columns], after.loc[early, columns])
