"""What training leaves, and how it is saved: JSON and plain tensors, neither of which runs code."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors import SafetensorError
from safetensors.torch import load_file
from safetensors.torch import save as serialise
from torch import Tensor

from lagwise.core.errors import LagwiseError
from lagwise.core.files import FORMAT, atomic
from lagwise.core.table import Layout
from lagwise.data.covariates import Coding
from lagwise.data.panel import Encoding
from lagwise.data.scales import Scales
from lagwise.data.text import Vocabulary
from lagwise.evaluation.calibration import Calibration
from lagwise.models.baselines import Linear, Mean, Repeat, Simple
from lagwise.models.forecasters import Ensemble, Forecaster
from lagwise.models.markov import Level, Markov
from lagwise.models.network import Blueprint, Network
from lagwise.models.smoothing import Blend, Smoothing
from lagwise.models.stepper import Baseline, Stepper
from lagwise.runs.folder import MODEL, check_trust, read_json, write_json

TENSORS = "model.safetensors"
SIMPLE: dict[str, type[Simple]] = {
    "naive": Repeat,
    "seasonal_naive": Repeat,
    "mean": Mean,
    "linear": Linear,
    "smoothing": Smoothing,
    "blend": Blend,
}


@dataclass(frozen=True)
class Fitted:
    """A model of numbers, with all that it takes to read, forecast and judge another file."""

    layout: Layout
    encoding: Encoding
    simple: dict[str, Simple]
    base: str  # the simple forecast that the networks correct, or that stands alone; or "none"
    networks: list[Network]
    block: int
    calibration: Calibration
    naive_errors: np.ndarray  # on validation, for the band of constant width
    seen: np.ndarray  # int64 [series]: the last time that training or validation used

    @property
    def steppers(self) -> list[Stepper]:
        return [*self.networks] or [Baseline(self.simple[self.base], self.block)]

    @property
    def forecaster(self) -> Forecaster:
        return Ensemble(self.steppers)

    def reach(self, horizon: int) -> int:
        reaches = [s.reach for s in self.steppers] + [s.reach for s in self.simple.values()]
        return max(horizon, *reaches) + 1


@dataclass(frozen=True)
class FittedText:
    vocabulary: Vocabulary
    markov: Markov
    networks: list[Network]  # one, or none where the n-gram model stands alone

    @property
    def stepper(self) -> Stepper:
        return self.networks[0].eval() if self.networks else self.markov


def save(fitted: Fitted | FittedText, folder: Path) -> None:
    groups: dict[str, dict[str, Any]] = {
        f"network{i}": network.state_dict() for i, network in enumerate(fitted.networks)
    }
    described: dict[str, Any] = {
        "format": FORMAT,
        "networks": [asdict(n.blueprint) for n in fitted.networks],
    }
    if isinstance(fitted, FittedText):
        described |= {"vocabulary": asdict(fitted.vocabulary), "levels": len(fitted.markov.levels)}
        groups |= {f"level{i}": level._asdict() for i, level in enumerate(fitted.markov.levels)}
    else:
        encoding, calibration = asdict(fitted.encoding), fitted.calibration
        groups |= {name: simple.state_dict() for name, simple in fitted.simple.items()}
        groups["scales"] = encoding.pop("scales")
        groups["calibration"] = {"scores": calibration.scores, "pace": calibration.pace}
        groups["rows"] = {"naive_errors": fitted.naive_errors, "seen": fitted.seen}
        described |= {
            "layout": asdict(fitted.layout),
            "encoding": encoding,
            "simple": {name: simple.arguments for name, simple in fitted.simple.items()},
            "base": fitted.base,
            "block": fitted.block,
            "calibration": {"typical": calibration.typical, "every": calibration.every},
        }
    tensors = {
        f"{group}/{name}": torch.as_tensor(part).cpu().clone(memory_format=torch.contiguous_format)
        for group, parts in groups.items()
        for name, part in parts.items()
    }
    with atomic(folder / TENSORS) as draft:
        draft.write_bytes(serialise(tensors))  # its own writer would hide the file from other users
    write_json(folder / MODEL, described)


def load(folder: Path, trust: bool) -> Fitted | FittedText:
    described = read_json(folder / MODEL)
    # What an earlier format lacks is in a Blueprint's defaults.
    if described.get("format") not in range(1, FORMAT + 1):
        raise LagwiseError(
            f"{folder} has format {described.get('format')}, and this lagwise reads up to "
            f"{FORMAT}. Upgrade it."
        )
    check_trust(described, trust)
    try:
        return _assemble(described, load_file(folder / TENSORS))
    except (KeyError, TypeError, RuntimeError, SafetensorError, FileNotFoundError) as error:
        raise LagwiseError(f"The saved model in {folder} is damaged: {error}") from error


def _assemble(described: dict[str, Any], tensors: dict[str, Tensor]) -> Fitted | FittedText:
    def group(name: str) -> dict[str, Tensor]:
        return {
            key.partition("/")[2]: part
            for key, part in tensors.items()
            if key.startswith(f"{name}/")
        }

    def arrays(name: str) -> dict[str, Any]:
        return {key: part.numpy() for key, part in group(name).items()}

    simple = {
        name: SIMPLE[name](**arguments) for name, arguments in described.get("simple", {}).items()
    }
    base = simple.get(described.get("base"))
    networks = [Network(Blueprint(**blueprint), base).eval() for blueprint in described["networks"]]
    for name, module in (simple | {f"network{i}": n for i, n in enumerate(networks)}).items():
        module.load_state_dict(group(name))
    if "vocabulary" in described:
        vocabulary = Vocabulary(**described["vocabulary"])
        levels = [Level(**group(f"level{i}")) for i in range(described["levels"])]
        return FittedText(vocabulary, Markov(levels, len(vocabulary.tokens)), networks)
    codings = {name: Coding(**coding) for name, coding in described["encoding"]["codings"].items()}
    return Fitted(
        layout=Layout(**described["layout"]),
        encoding=Encoding(
            **described["encoding"] | {"codings": codings, "scales": Scales(**arrays("scales"))}
        ),
        simple=simple,
        base=described["base"],
        networks=networks,
        block=described["block"],
        calibration=Calibration(**described["calibration"], **arrays("calibration")),
        **arrays("rows"),
    )
