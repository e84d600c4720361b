import os
import subprocess
import sys
from unittest import mock

import pytest

os.environ["OMP_NUM_THREADS"] = "1"  # the tests run side by side


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Work in an empty folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="session")
def train(tmp_path_factory):
    """`lagwise.train` into a folder of its own. Figures take longer than a tiny run, and have their
    own tests.
    """
    import lagwise

    def run(source, overrides="", **settings):
        out = tmp_path_factory.mktemp("run")
        with mock.patch("lagwise.runs.training.publish_run"):
            return lagwise.train(source, *overrides.split(), out=out, quiet=True, **settings)

    return run


@pytest.fixture
def cli(here, capsys):
    """Run a command in this process, which saves the seconds that importing torch takes."""
    from lagwise.cli.main import main

    def run(*arguments):
        code, message = 0, ""
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code, message = (1, stop.code) if isinstance(stop.code, str) else (stop.code or 0, "")
        out, err = capsys.readouterr()
        return subprocess.CompletedProcess(arguments, code, out, err + message)

    return run


@pytest.fixture
def shell(here):
    """Run a command as a process of its own."""

    def run(*arguments):
        command = [sys.executable, "-m", "lagwise", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)

    return run
