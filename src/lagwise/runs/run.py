"""A finished run, and all that can be done with it."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.core.table import Table
from lagwise.data.reading import read
from lagwise.data.sources import Source, default_source, layout_from, load_text
from lagwise.runs import folder as files
from lagwise.runs import language
from lagwise.runs.config import compose
from lagwise.runs.fitted import Fitted, FittedText
from lagwise.runs.fitted import load as load_fitted
from lagwise.runs.forecasting import Outlook, forecast_table, sample_table
from lagwise.runs.rules import check_values
from lagwise.runs.stream import Stream

if TYPE_CHECKING:
    from matplotlib.figure import Figure

READING_KEYS = ("time", "series", "target", "decimal", "date_format", "encoding")
"""What may be said afresh about a newer file."""


class Run:
    """A finished run folder. Methods that take `data` use the training file where it is None."""

    def __init__(self, path: str | Path, trust: bool = False) -> None:
        self.path, self._trust = Path(path).expanduser().absolute(), trust
        if not self.path.is_dir():
            raise LagwiseError(f"There is no folder {path}. Give a run folder with run=DIR.")
        if not (self.path / files.METRICS).exists():
            files.read_settings(self.path)
            raise LagwiseError(
                f"{path} did not finish. Continue it with: lagwise train resume={path}"
            )
        self.metrics: dict[str, Any] = files.read_json(self.path / files.METRICS)

    def __repr__(self) -> str:
        return f"Run({str(self.path)!r})"

    @cached_property
    def settings(self) -> Settings:
        return files.read_settings(self.path)

    @cached_property
    def record(self) -> dict[str, Any]:
        """How the file was read, the rows of each part, the learning curves and the versions."""
        return files.read_json(self.path / files.RECORD)

    @cached_property
    def model(self) -> Fitted | FittedText:
        if not (self.path / files.MODEL).exists():
            raise LagwiseError(
                f"{self.path} holds an evaluation, and no model. Use the run itself."
            )
        return load_fitted(self.path, self._trust)

    @cached_property
    def backtest(self) -> pd.DataFrame:
        return pd.read_parquet(self._file("backtest.parquet"))

    @cached_property
    def forecast(self) -> pd.DataFrame:
        """`forecast.csv`, with its times as text."""
        names = dict.fromkeys(("series", "target"), str)
        return pd.read_csv(self._file("forecast.csv"), converters=names)

    def _file(self, name: str) -> Path:
        if not (self.path / name).exists():
            raise LagwiseError(f"This run has no {name}. {' '.join(self.record['notes'])}")
        return self.path / name

    def plot(self, name: str | None = None) -> "Figure":
        """One of the run's figures, named as in `figures/`. By default, the forecast."""
        from lagwise.report.publish import draw

        return draw(self.path, self.metrics, name)

    # Numbers

    @property
    def _numbers(self) -> Fitted:
        if isinstance(self.model, FittedText):
            raise LagwiseError(f"{self.path} is a model of text. Use generate or score.")
        return self.model

    def _options(self, **given: Any) -> Settings:
        """The run's settings, with the data settings and levels that are given."""
        levels = given.pop("levels", None) or self.settings["levels"]
        data = self.settings["data"] | {
            key: value for key, value in given.items() if value is not None
        }
        check_values({"data": data, "levels": list(levels)})
        return self.settings | {"data": data, "levels": list(levels)}

    def _table(self, data: Source | None, ahead: int, reading: dict[str, Any]) -> Table:
        if unknown := reading.keys() - set(READING_KEYS):
            raise TypeError(f"Unexpected arguments: {', '.join(sorted(unknown))}")
        said = layout_from(reading)
        changes = {key: getattr(said, key) for key, value in reading.items() if value is not None}
        layout = replace(self._numbers.layout, **changes)
        if data is None:
            if self.settings["data"]["name"] == "frame":
                raise LagwiseError("This run was trained on a DataFrame. Pass it the data to use.")
            files.check_trust(self.settings["data"], self._trust)
            data = default_source(self.settings["data"])
        table = read(data, layout, ahead)
        if table.values.shape[1] != len(self._numbers.layout.target):
            raise LagwiseError(f"This run needs as many targets as {self._numbers.layout.target}.")
        return table

    def outlook(
        self,
        data: Source | None = None,
        horizon: int | None = None,
        levels: list[float] | None = None,
        **reading: Any,
    ) -> Outlook:
        """`predict`, with the notes on it and, for prices, the chance of a rise."""
        settings = self._options(horizon=horizon, levels=levels)
        steps = settings["data"]["horizon"]
        return forecast_table(
            self._numbers, self._table(data, steps, reading), steps, settings["levels"]
        )

    def predict(
        self,
        data: Source | None = None,
        horizon: int | None = None,
        levels: list[float] | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """The steps after each series' last observed row, like `forecast.csv`."""
        return self.outlook(data, horizon, levels, **reading).frame

    def sample(
        self,
        data: Source | None = None,
        horizon: int | None = None,
        paths: int = 1000,
        seed: int = 0,
        **reading: Any,
    ) -> pd.DataFrame:
        """Sampled futures: a row for each step, and a column for each path."""
        steps = self._options(horizon=horizon)["data"]["horizon"]
        check_values({"paths": paths, "seed": seed})
        return sample_table(self._numbers, self._table(data, steps, reading), steps, paths, seed)

    def stream(
        self,
        data: Source | None = None,
        horizon: int | None = None,
        capacity: int = 1000,
        **reading: Any,
    ) -> Stream:
        """Read `data`, and then take up to `capacity` observations one at a time."""
        steps = self._options(horizon=horizon)["data"]["horizon"]
        return Stream(
            self._numbers,
            self._table(data, capacity + steps, reading),
            steps,
            self.settings["levels"],
        )

    def evaluate(
        self,
        data: Source | None = None,
        out: str | Path | None = None,
        quiet: bool = True,
        **reading: Any,
    ) -> "Run":
        """Backtest on the rows that training and validation did not use, into a new folder."""
        from lagwise.runs.numbers import Results, evaluate_numbers
        from lagwise.runs.texts import evaluate_text
        from lagwise.runs.training import finish

        folder = files.new_folder() if out is None else Path(out).expanduser()
        files.refuse_if_used(folder)
        saved = Results(self.metrics, self.record)
        if isinstance(self.model, FittedText):
            text = load_text(self._options(path=data, encoding=reading.get("encoding"))["data"])
            results = evaluate_text(self.model, text, saved)
        else:
            table = self._table(data, self.settings["data"]["horizon"], reading)
            results = evaluate_numbers(self.model, table, self.settings, saved, folder)
            results.record["reading"] = table.notes
        given = [f"data.path={data}"] if isinstance(data, str | Path) else []
        results.record["command"] = "evaluate"
        finish(results, self.settings | {"overrides": [f"run={self.path}", *given]}, folder, quiet)
        return Run(folder)

    # Text

    @property
    def _text(self) -> FittedText:
        if isinstance(self.model, Fitted):
            raise LagwiseError(
                f"{self.path} is a model of numbers. Use predict, or train with data=text."
            )
        return self.model

    def tokens(self, prompt: str, **sampling: Any) -> Iterator[str]:
        """The continuation as it is drawn. Takes length, temperature, top_k, top_p and seed."""
        defaults = compose([], "generate")
        options = {
            key: defaults[key] for key in ("length", "temperature", "top_k", "top_p", "seed")
        }
        check_values(options | sampling, optional=True)
        return language.generate(self._text, prompt, **options | sampling)

    def generate(self, prompt: str, **sampling: Any) -> str:
        """The prompt and its continuation. Takes what `tokens` takes."""
        return prompt + "".join(self.tokens(prompt, **sampling))

    def score(self, prompt: str, continuation: str | None = None) -> language.Score:
        return language.score(self._text, prompt, continuation)

    def unknown(self, text: str) -> list[str]:
        """The tokens of `text` that the vocabulary lacks."""
        return language.unknown_tokens(self._text.vocabulary, text)

    def transitions(self) -> pd.DataFrame:
        """P(column | row), from one token alone. For `model=markov model.order=1`, all it knows."""
        return language.transitions(self._text)
