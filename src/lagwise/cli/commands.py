"""Every command but `train`: settings in, printed lines and files out."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import yaml

import lagwise
from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.runs.config import CONF, compose
from lagwise.runs.overrides import protect, without
from lagwise.runs.rules import check_values, is_text

if TYPE_CHECKING:
    from lagwise.runs.run import Run

VERBATIM = ("prompt", "continuation")
SHOW_SETTINGS = {"--cfg", "job", "--cfg=job"}


def run(name: str, arguments: Sequence[str]) -> None:
    if {"-h", "--help"} & set(arguments):
        text = (CONF / f"{name}.yaml").read_text("utf-8")
        print(f"usage: lagwise {name} [key=value ...]\n\n{text}", end="")
        return
    settings = _settings(name, [each for each in arguments if each not in SHOW_SETTINGS])
    if SHOW_SETTINGS & set(arguments):
        print(yaml.safe_dump(settings, allow_unicode=True, sort_keys=False), end="")
        return
    check_values(settings, optional=True)
    source, out = settings.get("data", {}).get("path"), settings.get("out")
    if source and out and Path(source).expanduser().resolve() == Path(out).expanduser().resolve():
        raise LagwiseError(f"out={out} would overwrite the data. Choose another name.")
    COMMANDS[name](settings)


def _settings(name: str, overrides: Sequence[str]) -> Settings:
    """Hydra never sees the text of a prompt, so that it needs no quoting and keeps its spaces."""
    typed = dict(each.partition("=")[::2] for each in overrides)
    verbatim = {key: typed[key] for key in VERBATIM if key in typed}
    rest = [*map(protect, without(overrides, *VERBATIM)), *(f"{key}=null" for key in verbatim)]
    return compose(rest, name) | verbatim


def inspect(settings: Settings) -> None:
    from lagwise.data.sources import load_table
    from lagwise.data.writing import clean_frame, write_csv

    if is_text(settings):
        raise LagwiseError("inspect reads tables. For a text, train says how it was read.")
    table = load_table(settings["data"])
    print(*table.notes, sep="\n")
    if settings["out"]:
        write_csv(clean_frame(table), settings["out"])
        print(f"Saved to {settings['out']}")


def _load(settings: Settings) -> "Run":
    return lagwise.load(settings["run"], settings["trust"])


def predict(settings: Settings) -> None:
    from lagwise.data.writing import write_csv
    from lagwise.report import terminal

    data, saved = settings["data"], _load(settings)
    ahead = saved.outlook(data.pop("path"), levels=settings["levels"], **data)
    terminal.show_notes([f"Run: {saved.path}", *ahead.table.notes])
    terminal.show_forecast(ahead.as_text(), ahead.chance_up)
    terminal.show_notes(ahead.notes)
    if out := settings["out"]:
        write_csv(ahead.as_text(), out)
    terminal.show_notes([f"Saved to {out}" if out else "To save it, add out=forecast.csv."])


def evaluate(settings: Settings) -> None:
    data = settings["data"]
    _load(settings).evaluate(data.pop("path"), settings["out"], quiet=False, **data)


def compare(settings: Settings) -> None:
    lagwise.compare(settings["dir"], quiet=False)


def _warn_of_unknown(saved: "Run", *texts: str) -> None:
    if unknown := [token for text in texts for token in saved.unknown(text)]:
        shown = " ".join(map(repr, unknown[:20]))
        print(f"Not in the vocabulary, so read as unknown: {shown}", file=sys.stderr)


def generate(settings: Settings) -> None:
    saved, prompt = _load(settings), settings["prompt"] or ""
    _warn_of_unknown(saved, prompt)
    sampling = {
        key: value for key, value in settings.items() if key not in ("run", "trust", "prompt")
    }
    for token in saved.tokens(prompt, **sampling):
        print(prompt + token, end="", flush=True)
        prompt = ""
    print(prompt)


def score(settings: Settings) -> None:
    from lagwise.report import terminal
    from lagwise.runs.folder import write_json

    saved = _load(settings)
    prompt, continuation = settings["prompt"] or "", settings["continuation"]
    _warn_of_unknown(saved, prompt, continuation or "")
    scored = saved.score(prompt, continuation)
    shown = scored.tokens.head(settings["top_k"]) if continuation is None else scored.tokens
    terminal.show_frame(
        shown.assign(token=[t if t.strip() == t else repr(t) for t in shown["token"]])
    )
    found = {"prompt": prompt, "tokens": scored.tokens.to_dict("records")}
    if continuation is not None:
        found |= {"continuation": continuation, "log_probability": scored.log_probability}
        print(f"log_probability {scored.log_probability:.6f}")
    if settings["out"]:
        write_json(Path(settings["out"]), found)


COMMANDS = {job.__name__: job for job in (inspect, predict, evaluate, compare, generate, score)}
