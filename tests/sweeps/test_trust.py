import json
import sys

import pytest
import yaml

from lagwise.runs.overrides import harmless

SHORT = ("data.length=100", "trainer.max_steps=2")
TRAP = "open('ran', 'w').close()\n"


def test_a_run_with_a_head_of_ones_own_needs_trust(cli, mine):
    assert cli("train", "model=mine", *SHORT, "hydra.run.dir=r").returncode == 0
    del sys.modules["mine"]
    for command in ("predict", "evaluate"):
        refused = cli(command, "run=r")
        assert refused.returncode
        assert "mine.Mine" in refused.stderr
        assert "trust=true" in refused.stderr
    assert cli("compare", "dir=.").returncode == 0
    assert "mine" not in sys.modules
    assert cli("predict", "run=r", "trust=true").returncode == 0


def test_a_config_that_a_built_in_one_hides_is_named(cli, here, mine):
    (here / "conf/model/mine.yaml").rename(here / "conf/model/lstm.yaml")
    assert "hidden by the built-in" in cli("train", "model=lstm").stderr


def test_a_strangers_run_runs_no_code_and_reads_no_variable(cli, here, monkeypatch):
    cli("train", *SHORT, "hydra.run.dir=r")
    monkeypatch.setenv("PRIVATE", "kept-to-myself")
    monkeypatch.syspath_prepend(here)
    (here / "trap.py").write_text(TRAP)
    config = here / "r/config.yaml"
    settings = yaml.safe_load(config.read_text())
    said = []
    for change in ({"generator": "trap.make"}, {"path": "${oc.env:PRIVATE}"}):
        config.write_text(yaml.safe_dump(settings | {"data": settings["data"] | change}))
        said += [cli(command, "run=r") for command in ("predict", "evaluate")]
        (here / "r/metrics.json").rename(here / "aside")
        said.append(cli("train", "resume=r"))
        (here / "aside").rename(here / "r/metrics.json")
    config.write_text("!!python/object/apply:trap.make []")
    said.append(cli("predict", "run=r"))
    assert all(done.returncode for done in said)
    assert not any("kept-to-myself" in done.stdout + done.stderr for done in said)
    assert not (here / "ran").exists()


def test_a_strangers_sweep_is_resumed_only_if_it_is_harmless(cli, here, monkeypatch):
    (here / "s").mkdir()
    for command in (
        {"flags": [], "overrides": ["model._target_=trap.Head"]},
        {"flags": ["--config-dir", "s"], "overrides": []},
    ):
        (here / "s/sweep.json").write_text(json.dumps(command))
        assert "trust=true" in cli("train", "resume=s").stderr
    (here / "s/sweep.json").write_text(json.dumps({"flags": [], "overrides": ["model=theirs"]}))
    monkeypatch.chdir(here / "s")  # where ./conf would be theirs
    assert "trust=true" in cli("train", "resume=.").stderr


@pytest.mark.parametrize(
    ("override", "expected"),
    [
        ("model=mlp,lstm", True),
        ("data.path=/data/收盘.csv", True),
        ("optimizer.lr=tag(log, interval(0.001, 0.1))", True),
        ("hydra/launcher=joblib", True),
        ("hydra.sweeper.n_trials=3", True),
        ("seed=${oc.env:HOME}", False),
        (r"seed=$\{oc.env:HOME\}", False),
        ("+data={generator:trap.make}", False),
        ("experiment=../../their/file", False),
        ("+../their=file", False),
        ("hydra.sweeper.custom_search_space=trap.make", False),
        ("hydra.launcher.setup=[trap]", False),
        ("hydra.sweep.subdir=../elsewhere", False),
    ],
)
def test_which_overrides_are_harmless(override, expected):
    assert harmless(override) is expected
