"""The docs' commands and code run, page by page in an empty folder, with short trainings."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest
import yaml

from lagwise.runs.config import CONF, flattened

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"^(?:lagwise|python train\.py)\b.*", re.MULTILINE)


def blocks(page):
    found = BLOCK.findall(page.read_text("utf-8").replace("\\\n", ""))
    return [(kind, code) for kind, code in found if kind != "sh" or COMMAND.search(code)]


@pytest.fixture
def own_modules(monkeypatch):
    """A page may write mine.py, as other tests do."""
    monkeypatch.setattr("sys.path", [*sys.path])
    sys.modules.pop("mine", None)
    yield
    sys.modules.pop("mine", None)


@pytest.mark.usefixtures("own_modules")
@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda p: p.name)
def test_the_page_runs(page, cli, here, monkeypatch):
    shutil.copytree(ROOT / "examples", here / "examples")
    monkeypatch.setattr("lagwise.runs.job.MOST_STEPS", 5)
    monkeypatch.setattr("lagwise.runs.training.publish_run", lambda *_: None)
    names = {}
    for kind, code in blocks(page):
        if file := re.match(r"# (\S+\.(?:py|yaml))\n", code):
            (here / file[1]).parent.mkdir(parents=True, exist_ok=True)
            (here / file[1]).write_text(code, "utf-8")
        elif kind == "python":
            exec(code, names)
        for line in COMMAND.findall(code) if kind == "sh" else ():
            words = shlex.split(line.replace("python train.py", "lagwise train"), comments=True)
            done = cli(*words[1:])
            assert done.returncode == 0, f"{line}\n{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_setting_is_explained():
    settings = yaml.safe_load((CONF / "config.yaml").read_text("utf-8"))
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    keys = [key for key in flattened(settings) if not key.startswith(("defaults", "hydra."))]
    assert [key for key in keys if f"`{key}`" not in page] == []
