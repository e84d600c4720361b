"""One run in progress: its settings, its folder, and the training of each of its networks."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch

from lagwise.core.build import Settings
from lagwise.data.tape import Part, Tape
from lagwise.models.network import Network
from lagwise.training.datamodule import Windows
from lagwise.training.fit import Recipe, fit
from lagwise.training.threads import threads_for

SHARED_KEYS = {
    "name",
    "base",
    "block",
    "stateful",
    "scaling",
    "patches",
    "bptt",
    "embedding",
    "init",
}
"""The keys of `model` that are not arguments of its head."""

PASSES, FEWEST_STEPS, MOST_STEPS = 30, 300, 1500


def head_of(model: Settings) -> Settings:
    return {key: value for key, value in model.items() if key not in SHARED_KEYS}


@dataclass
class Job:
    settings: Settings
    folder: Path
    shows_progress: bool
    trainings: dict[str, dict[str, Any]] = field(default_factory=dict)

    def seed(self, member: int = 0) -> int:
        """Seed torch for one member. No two members of runs with different seeds share one."""
        seed = self.settings["seed"] * self.settings["ensemble"] + member
        torch.manual_seed(seed)
        return seed

    def train(
        self,
        name: str,
        network: Network,
        data: tuple[Tape, Part, Part],
        seed: int,
        steps: int | None = None,
    ) -> dict[str, Any]:
        """Train within the budget that the settings give, or for exactly `steps`."""
        settings = self.settings
        windows = Windows(
            *data, network, settings["data"]["batch_size"], settings["model"]["bptt"], seed
        )
        fewest = FEWEST_STEPS * (3 if network.stateful else 1)  # a state is slow to find its use
        budget = min(max(PASSES * windows.pass_steps(1), fewest), MOST_STEPS)
        trainer = settings["trainer"] | (
            {} if steps is None else {"max_steps": steps, "max_epochs": None}
        )
        recipe = Recipe(
            trainer, settings["optimizer"], settings["schedule"], budget, settings["patience"], seed
        )
        label = f"Training {name}" if self.shows_progress else None
        with threads_for(windows.work):
            self.trainings[name] = fit(network, windows, recipe, self.folder, name, label)
        return self.trainings[name]
