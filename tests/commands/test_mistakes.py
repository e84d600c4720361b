import pytest
import torch

ROWS = "day,sales\n" + "".join(f"2024-01-{day:02},{day * day % 11}\n" for day in range(1, 32))
CSV = "data=csv data.path=a.csv"
MISTAKES = {
    "trian": "Did you mean train?",
    "train modle=lstm": "Did you mean model?",
    "train model=lsmt": "Did you mean lstm?",
    "train data.horizn=3": "Did you mean data.horizon?",
    "train data.horizon=abc": "whole number",
    "train model=lstm model.heads=2": "not a setting of the chosen model",
    "train model=mlp,lstm": "add -m",
    "train lstm": "key=value",
    "train model=长短": "Cannot read",
    "train data=csv": "data.path is needed",
    "train data=csv data.path=missing.csv": "missing.csv",
    "train data=csv data.path=missing.csv hydra.run.dir=deep/down": "missing.csv",
    f"train {CSV} data.target=sale": "sales",
    f"train {CSV} data.horizon=20": "Too few rows",
    f"train {CSV} data.lookback=40": "Too few rows",
    "train +model.depth=3": "depth",
    "train +optimizer.speed=3": "speed",
    "train trainer.precision=8": "trainer settings",
    "train trainer.precision=bf16-true": "bf16-mixed",
    "train trainer.devices=0": "trainer.devices",
    "train trainer.num_nodes=2": "torchrun",
    "train hydra.run.dir=a.csv": "a.csv",
    "train -m modle=mlp,lstm": "Did you mean model?",
    "train -m model=mlp,lsmt": "Did you mean lstm?",
    "train -m model=transformer,mlp model.heads=1,2": "not a setting of the chosen model",
    "train -m hydra/launcher=jolib": "There is no hydra/launcher=jolib",
    "train -m optimizer.lr=interval(0.1,1)": "search=",
    "train search=lsmt": "Did you mean lstm?",
    "train resume=nowhere": "not a run folder",
    "inspect data=csv data.pth=a.csv": "Did you mean data.path?",
    f"inspect {CSV} out=a.csv": "would overwrite",
    "predict": "no finished run",
    "predict run=nowhere": "no folder nowhere",
    "predict horizon=3": "Did you mean data.horizon?",
    "compare dir=nowhere": "no run under nowhere",
}
if not torch.cuda.is_available():
    MISTAKES["train trainer=gpu"] = "trainer=cpu"


@pytest.mark.parametrize("command", MISTAKES)
def test_a_mistake_gives_one_message_and_leaves_nothing(cli, here, command):
    (here / "a.csv").write_text(ROWS)
    done = cli(*command.split())
    assert done.returncode
    assert MISTAKES[command] in done.stderr
    assert done.stderr.startswith("Error: ")
    assert len(done.stderr.splitlines()) == 1
    assert [path.name for path in here.rglob("*")] == ["a.csv"]


def test_a_real_process_tells_a_mistake_on_standard_error(shell):
    done = shell("train", "data.horizon=0")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("Error: data.horizon=0")
    assert len(done.stderr.splitlines()) == 1
