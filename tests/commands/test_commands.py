import json

import pandas as pd


def test_the_commands_on_numbers(cli, here):
    (here / "a.csv").write_text("x\n" + "\n".join(str(i * i % 11) for i in range(80)))
    data = ("data=csv", "data.path=a.csv")
    assert "80 rows" in cli("inspect", *data, "out=clean.csv").stdout
    assert list(pd.read_csv("clean.csv")) == ["time", "x"]
    assert cli("train", *data, "model=linear").returncode == 0
    assert "Saved to f.csv" in cli("predict", "data.horizon=3", "out=f.csv").stdout
    assert list(pd.read_csv("f.csv")["time"]) == [81, 82, 83]
    assert cli("evaluate", "out=outputs/again").returncode == 0
    assert cli("compare").returncode == 0
    assert pd.read_csv("outputs/leaderboard.csv")["runs"].sum() == 1  # an evaluation is no run


def test_a_prompt_arrives_as_typed(cli, here):
    prompt = "it's ${x}, a=[今天] "
    (here / "a.txt").write_text(f"{prompt}and so on. " * 40, "utf-8")
    assert cli("train", "data=text", "data.path=a.txt", "model=markov").returncode == 0
    generated = cli("generate", f"prompt={prompt}", "length=3", "temperature=0")
    assert (generated.stdout, generated.stderr) == (f"{prompt}and\n", "")
    assert cli("score", f"prompt={prompt}", "continuation=and ", "out=s.json").returncode == 0
    scored = json.loads((here / "s.json").read_text("utf-8"))
    assert (scored["prompt"], scored["continuation"]) == (prompt, "and ")
