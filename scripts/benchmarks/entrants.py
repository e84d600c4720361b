"""The peers and a bare PyTorch loop behind one face: fit on the training rows of standardised
ETTh1, and then forecast from every test origin. Each column is a series of its own.
"""

import logging
import warnings
from datetime import timedelta
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd
import torch
from torch import nn

TRAIN, TEST = 8640, 2880
QUIET = {"enable_progress_bar": False, "enable_model_summary": False, "logger": False}
QUIET |= {"enable_checkpointing": False}


def _trainer(device: str, seconds: float | None) -> dict[str, Any]:
    warnings.simplefilter("ignore")
    for name in ("pytorch_lightning", "lightning", "lightning_fabric", "darts"):
        logging.getLogger(name).setLevel(logging.ERROR)
    return QUIET | {
        "accelerator": device,
        "devices": 1,
        "max_time": seconds and timedelta(seconds=seconds),
    }


def mse(frame: pd.DataFrame, forecast: np.ndarray) -> float:
    """Of forecasts [series, origins, horizon]."""
    actual = np.lib.stride_tricks.sliding_window_view(frame[-TEST:].T, forecast.shape[2], 1)
    return float(np.square(actual - forecast).mean())


def _darts_series(frame: pd.DataFrame) -> list[Any]:
    from darts import TimeSeries

    return [TimeSeries.from_series(frame[c].astype("float32")) for c in frame]


class NeuralForecastModel:
    def __init__(
        self, frame: pd.DataFrame, device: str, name: str, seconds: float | None, **settings: Any
    ) -> None:
        import neuralforecast
        from neuralforecast import models

        self.frame, self.horizon = frame, settings["h"]
        numbered = frame.set_axis(range(frame.shape[1]), axis=1).rename_axis("ds").reset_index()
        self.rows = numbered.melt("ds", var_name="unique_id", value_name="y").astype(
            {"unique_id": int}
        )
        options = _trainer(device, seconds) | settings
        self.model = neuralforecast.NeuralForecast([getattr(models, name)(**options)], freq="h")

    def fit(self) -> None:
        self.model.fit(self.rows[self.rows["ds"] < self.frame.index[TRAIN]])

    def backtest(self) -> np.ndarray:
        origins = TEST - self.horizon + 1
        rows = self.model.cross_validation(self.rows, n_windows=origins, use_fitted=True)
        return rows[str(self.model.models[0])].to_numpy().reshape(-1, origins, self.horizon)


class DartsModel:
    predicting: ClassVar[dict[str, Any]] = {"batch_size": 1024}

    def __init__(
        self,
        frame: pd.DataFrame,
        device: str,
        name: str,
        seconds: float | None,
        steps: int = -1,
        **settings: Any,
    ) -> None:
        from darts import models

        self.series = _darts_series(frame)
        trainer = _trainer(device, seconds) | {"max_steps": steps}
        self.model = getattr(models, name)(**settings, pl_trainer_kwargs=trainer, random_state=0)

    def fit(self) -> None:
        self.model.fit([series[:TRAIN] for series in self.series])

    def backtest(self) -> np.ndarray:
        """Every step of every origin, as the others give."""
        made = self.model.historical_forecasts(
            self.series,
            start=-TEST,
            start_format="position",
            forecast_horizon=self.model.output_chunk_length,
            retrain=False,
            last_points_only=False,
            predict_kwargs=self.predicting,
        )
        return np.array([[each.values(copy=False)[:, 0] for each in series] for series in made])


class DartsRidge(DartsModel):
    """Closed form, like lagwise's base, and so with no time to be stopped at."""

    predicting: ClassVar[dict[str, Any]] = {}

    def __init__(self, frame: pd.DataFrame, _: float, lags: int, alpha: float) -> None:
        from darts.models import SKLearnModel
        from sklearn.linear_model import Ridge

        self.series = _darts_series(frame)
        self.model = SKLearnModel(lags=lags, output_chunk_length=96, model=Ridge(alpha))


class _LastState(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.cells = nn.LSTM(1, 64, batch_first=True)

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        return self.cells(x[..., None])[0][:, -1]


class BareLoop:
    """The least that PyTorch can do: lookback 96, horizon 24, 256 windows a step."""

    def __init__(self, frame: pd.DataFrame, device: str, name: str, steps: int) -> None:
        values = torch.tensor(frame.T.to_numpy(), dtype=torch.float32, device=device)
        self.windows = values.unfold(1, 120, 1)
        mlp = nn.Linear(96, 256), nn.ReLU(), nn.Linear(256, 256), nn.ReLU(), nn.Linear(256, 24)
        self.model = nn.Sequential(*(mlp if name == "mlp" else (_LastState(), nn.Linear(64, 24))))
        self.model.to(device)
        self.steps, self.draw = steps, partial(torch.randint, size=(256,), device=device)

    def fit(self) -> None:
        optimizer = torch.optim.AdamW(self.model.parameters(), fused=True)
        for _ in range(self.steps):
            x, y = self.windows[self.draw(len(self.windows)), self.draw(TRAIN - 119)].split(96, 1)
            optimizer.zero_grad()
            nn.functional.mse_loss(self.model(x), y).backward()
            optimizer.step()
        x.cpu()  # waits for a GPU to finish

    @torch.no_grad()
    def backtest(self) -> np.ndarray:
        windows = self.windows[:, 23 - TEST :, :96].flatten(0, 1)
        forecast = torch.cat([self.model(batch) for batch in windows.split(1024)])
        return forecast.view(len(self.windows), -1, 24).cpu().numpy()
