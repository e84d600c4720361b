import subprocess
import sys

SCRIPT = """
import sys
from contextlib import suppress

from lagwise.cli.main import COMMANDS, main


def run(*arguments):
    with suppress(SystemExit):
        main(arguments)


run("--help")
for command in COMMANDS:
    run(command, "--help")
    run(command, "--cfg", "job")
run("train", "model=lstm", "--cfg", "job", "data.target=收盘")
run("train", "data.horizon=0")
assert not {"torch", "pandas"} & set(sys.modules)
run("inspect", "data=csv", "data.path=a.csv")
assert "torch" not in sys.modules
"""


def test_light_commands_import_nothing_heavy(here):
    (here / "a.csv").write_text("x\n1\n2\n4\n3\n")
    command = [sys.executable, "-X", "utf8", "-c", SCRIPT]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    for shown in (
        "usage: lagwise COMMAND",
        "-m starts a sweep",
        "recurrent.LSTM",
        "收盘",
        "4 rows",
    ):
        assert shown in done.stdout
    assert [path.name for path in here.iterdir()] == ["a.csv"]
