"""From Hydra's objects to plain, checked settings. Nothing below this layer meets Hydra."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError, suggest
from lagwise.runs.overrides import quoted

_PACKAGE = Path(__file__).resolve().parents[1]
CONF = _PACKAGE / "conf" if (_PACKAGE / "conf").is_dir() else _PACKAGE.parents[1] / "conf"
EXTRAS = {
    "hydra/launcher/joblib": "joblib",
    "hydra/launcher/submitit_local": "submitit",
    "hydra/launcher/submitit_slurm": "submitit",
    "hydra/sweeper/optuna": "optuna",
}
WITH_GROUPS = ("config", "inspect")  # the commands that take model=, data= and so on


def own_configs() -> list[str]:
    """An override that adds ./conf, and makes the modules beside it importable."""
    folder = Path("conf").resolve()
    if str(folder.parent) not in sys.path:
        sys.path.append(str(folder.parent))
    if not folder.is_dir() or folder == CONF:
        return []
    for file in folder.glob("*/*.yaml"):
        ours = CONF / file.relative_to(folder)
        if ours.exists() and ours.read_bytes() != file.read_bytes():
            raise LagwiseError(f"{file} is hidden by the built-in config of that name. Rename it.")
    return [f"hydra.searchpath=[{quoted(f'file://{folder}')}]"]


def plain(config: DictConfig) -> Settings:
    try:
        return OmegaConf.to_container(config, resolve=True, throw_on_missing=True)  # type: ignore[return-value]
    except MissingMandatoryValue as error:
        raise LagwiseError(f"{error.full_key} is needed: add {error.full_key}=…") from error


def compose(overrides: Sequence[str], name: str = "config") -> Settings:
    """The settings that the command line would give."""
    running = GlobalHydra.instance().is_initialized() and HydraConfig.initialized()
    context = (
        nullcontext() if running else hydra.initialize_config_dir(str(CONF), version_base="1.3")
    )
    with explained(name), context:
        own = own_configs() if name in WITH_GROUPS else []
        config = hydra.compose(name, [*overrides, *own], return_hydra_config=True)
        outer = HydraConfig.instance().cfg
        HydraConfig.instance().set_config(config)
        try:
            return plain(
                OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
            )
        finally:
            HydraConfig.instance().cfg = outer


def flattened(settings: Settings, prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in settings.items():
        flat |= (
            flattened(value, f"{prefix}{key}.")
            if isinstance(value, dict)
            else {prefix + key: value}
        )
    return flat


def _keys_of(file: Path, prefix: str = "") -> Iterator[str]:
    yield from flattened(yaml.safe_load(file.read_text("utf-8")) or {}, prefix)


def _known_keys(name: str) -> Iterator[str]:
    yield from _keys_of(CONF / f"{name}.yaml")
    if name in WITH_GROUPS:
        yield from _keys_of(CONF / "config.yaml")
        for file in CONF.glob("*/*.yaml"):
            group = file.parent.name
            yield group
            yield from _keys_of(file, "" if "_global_" in file.read_text("utf-8") else f"{group}.")


def _missing(error: MissingConfigException) -> str:
    group, _, option = (error.missing_cfg_file or "").rpartition("/")
    if extra := EXTRAS.get(f"{group}/{option}"):
        return f'{option} needs the {extra} extra. In the checkout: pip install ".[{extra}]"'
    return f"There is no {group}={option}. {suggest(option, error.options or [])}"


def _refused(error: Exception, name: str) -> str:
    if unknown := re.match(r"Could not override '([^']+)'", str(error)):
        key, known = unknown[1], set(_known_keys(name)) - {"defaults"}
        if key in known:
            return f"{key} is not a setting of the chosen {key.split('.')[0]}."
        return f"There is no setting {key}. {suggest(key, sorted(known))}"
    if several := re.match(r"Ambiguous value for argument '(.+)'", str(error)):
        sweep = "For a sweep, add -m; for" if name == "config" else "For"
        return f"{several[1]} gives several values. {sweep} a list, put them in [brackets]."
    if "INTERVAL_SWEEP" in str(error):
        return "A grid cannot sweep an interval. List its values, or add search=default."
    lines = [line.strip() for line in str(error).splitlines() if not line.startswith("See http")]
    culprit = getattr(error, "override", None)
    where = f"Cannot read {culprit}; settings are written key=value. " if culprit else ""
    return where + " ".join(lines[:3])


@contextmanager
def explained(name: str = "config") -> Iterator[None]:
    """Say what Hydra's complaint means."""
    try:
        yield
    except MissingConfigException as error:
        raise LagwiseError(_missing(error)) from error
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        raise LagwiseError(_refused(error, name)) from error
