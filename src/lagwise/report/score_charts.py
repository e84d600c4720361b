"""The charts of scores. Each is None where the run lacks what it shows."""

from itertools import cycle

import numpy as np
import pandas as pd

from lagwise.report.chart import BLUE, GREY, INK, ORANGE, OTHERS, Chart, mark, short
from lagwise.report.saved import Saved
from lagwise.report.tables import leaderboard_frame, ranked_on

FAR = 3  # times the error that matters: a baseline beyond it would flatten every other difference
MOST_RANKS = 30


def error_by_step(run: Saved) -> Chart | None:
    metrics, name = run.metrics, run.metrics["model"]["name"]
    if not metrics["by_step"]:
        return None
    rivals = {
        other: steps
        for other, steps in metrics["baselines_by_step"].items()
        if other != name and other in metrics["val_baselines"]  # the rest only judge the bands
    }
    errors = pd.DataFrame(
        {key: steps["mse"] for key, steps in ({name: metrics["by_step"]} | rivals).items()},
        dtype=float,
    ).pow(0.5)
    means = errors.mean()
    far = list(means.index[means > FAR * means[[name, run.record["against"]]].max()])
    errors = errors.drop(columns=far)
    if len(errors) == 1:
        places, own = np.arange(errors.shape[1]), errors.iloc[0].to_numpy()
        marks = [
            mark("whisker", "", GREY, np.outer(own, [0, 1, np.nan]).ravel(), places.repeat(3)),
            mark("dots", "", BLUE, own[:1], places[:1]),
            mark("dots", "", GREY, own[1:], places[1:]),
        ]
        caption = "The test error one step ahead, beside the baselines."
        return Chart("Error by step", caption, marks, "RMSE", rows=list(errors), left_out=far)
    steps, colours = np.arange(1, len(errors) + 1), dict(zip(rivals, cycle(OTHERS)))
    marks = [mark("line", n, colours.get(n, BLUE), steps, errors[n]) for n in errors.columns[::-1]]
    caption = "The test error at each step ahead, beside the baselines."
    return Chart("Error by step", caption, marks, "steps ahead", "RMSE", left_out=far)


def calibration(run: Saved) -> Chart | None:
    held = {k: v for k, v in run.metrics.get("calibration", {}).items() if v is not None}
    if not held:
        return None
    return Chart(
        "Calibration",
        "How often each band held the actual value. Below the diagonal, the bands are too narrow.",
        [
            mark("guide", "perfect", GREY, [0.0, 100.0], [0, 100]),
            mark("line", "test", BLUE, [*map(float, held)], [100 * v for v in held.values()]),
        ],
        "level of the band, %",
        "values inside, %",
    )


def surprise(run: Saved) -> Chart | None:
    if not (nats := [each for _, each in run.record["surprise"]]):
        return None
    places = run.record["parts"]["test"]["first"] + np.arange(len(nats))
    marks = [
        mark("line", "token", BLUE, places, nats),
        mark("guide", "test mean", INK, places[[0, -1]], [run.metrics["test"]["nll"]] * 2),
    ]
    return Chart("Surprise of each token", "", marks, "place in the text", "nats")


def lookback(run: Saved) -> Chart | None:
    curve = {int(n): e for n, e in run.record["lookback_curve"].items() if e is not None}
    if len(curve) < 2:
        return None
    chosen = min(curve, key=curve.__getitem__) if run.is_text else run.metrics["model"]["lookback"]
    marks = [
        mark("line", "n-gram" if run.is_text else "ridge", BLUE, [*curve], [*curve.values()]),
        mark("dots", "used", ORANGE, [chosen], [curve.get(chosen)]),
    ]
    if run.is_text:
        caption = "How well counting alone predicts a token from the tokens before it."
        return Chart("Validation error against order", caption, marks, "order", "nats a token")
    caption = (
        "A ridge regression's error on held-out rows, from windows of each length. "
        "Where it stops falling, older rows add nothing that a linear model can use."
    )
    if max(curve.values()) < 1.01 * min(curve.values()):
        caption += " Here τ hardly matters: all lie within 1%."
    return Chart(
        "Validation error against τ", caption, marks, "lookback τ", "scaled error", log_x=True
    )


def learning(run: Saved) -> Chart | None:
    marks = []
    for training in run.record["trainings"].values():
        for part, label, colour in (("train", "training", GREY), ("val", "validation", BLUE)):
            losses = {step: loss for own, step, loss in training["curve"] if own == part}
            marks.append(mark("line", label, colour, [*losses], [*losses.values()]))
        kept = training["best_step"]
        marks.append(mark("dots", "kept", ORANGE, [kept], [losses.get(kept)]))
    if not marks:
        return None
    caption = "The objective's loss as training went on."
    if run.metrics["model"]["base"] != "none":
        caption += " At step 0 the network forecasts just what its base does."
    return Chart("Learning curves", caption, marks, "training step", "loss")


def leaderboard(rows: pd.DataFrame) -> Chart | None:
    """One group of a leaderboard."""
    key, heading = ranked_on(rows)
    columns = [f"{part}_{key}{end}" for part in ("val", "test") for end in ("", "_std")]
    scores = rows.reindex(columns=columns).astype(float)
    scores.index = pd.Index(leaderboard_frame(rows)["model"])
    deciding = scores[f"val_{key}"].fillna(scores[f"test_{key}"])
    is_model = (rows["kind"] == "model").to_numpy()
    far = ~is_model & (deciding > FAR * deciding[is_model].max())
    left_out, scores = (
        list(rows["model"][far.to_numpy()]),
        scores[~far & deciding.notna()].head(MOST_RANKS),
    )
    if scores.empty:
        return None
    marks = []
    for part, label, colour, shift in (
        ("val", "validation", BLUE, -0.12),
        ("test", "test", INK, 0.12),
    ):
        mean, spread = scores[f"{part}_{key}"].to_numpy(), scores[f"{part}_{key}_std"].to_numpy()
        places = np.where(np.isnan(mean), np.nan, np.arange(len(mean)) + shift)
        ends = mean[:, None] + np.outer(spread, [-1, 1, np.nan])
        marks.append(mark("whisker", "", colour, ends.ravel(), places.repeat(3)))
        marks.append(mark("dots", label, colour, mean, places))
    return Chart(
        "Leaderboard",
        "The mean over seeds, ± one standard deviation. Lower is better.",
        marks,
        heading,
        rows=[short(name) for name in scores.index],
        left_out=left_out,
    )
