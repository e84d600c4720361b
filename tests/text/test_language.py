import json
import math
from collections import Counter
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
import torch

from lagwise import LagwiseError
from lagwise.core.window import Window
from lagwise.data.text import Corpus

WEATHER = Path(__file__).parents[2] / "examples" / "weather.txt"
CHAIN = np.array([[0.1, 0.6, 0.3], [0.7, 0.1, 0.2], [0.3, 0.3, 0.4]])


def steps(model, count):
    return "data=text" + f" trainer.max_steps={count} model.bptt=24" * (model != "markov")


@pytest.fixture(scope="module", params=["mlp", "lstm", "transformer", "markov"])
def weather(request, train):
    return train(WEATHER, steps(request.param, 100), model=request.param)


@pytest.fixture(scope="module")
def counted(train):
    return train(WEATHER, "data=text model=markov")


@pytest.fixture(scope="module")
def chain(tmp_path_factory):
    rng, states = np.random.default_rng(0), [0]
    for draw in rng.random(40_000):
        states.append(int(np.searchsorted(CHAIN[states[-1]].cumsum(), draw)))
    path = tmp_path_factory.mktemp("chain") / "chain.txt"
    path.write_text("".join("abc"[state] for state in states))
    return path


def test_the_commoner_continuation_wins(weather):
    chances = weather.score("今天天气").tokens.set_index("token").probability
    assert chances["真"] > chances["不"] > 0.02
    assert chances.sum() == pytest.approx(1)
    assert weather.generate("今天天气", length=2, temperature=0) == "今天天气真好"


def test_a_continuation_follows_the_chain_rule(weather):
    def alone(prompt, token):
        return weather.score(prompt).tokens.set_index("token").log_probability[token]

    expected = alone("今天天气", "不") + alone("今天天气不", "好") + alone("今天天气不好", "，")
    assert weather.score("今天天气", "不好，").log_probability == pytest.approx(expected, abs=1e-4)


def test_cached_and_uncached_generation_agree(weather):
    text = "明天"
    for _ in range(40):
        text = weather.generate(text, length=1, temperature=0)
    assert weather.generate("明天", length=40, temperature=0) == text


def test_every_test_token_is_scored_once(weather):
    text, test = WEATHER.read_text("utf-8"), weather.metrics["test"]
    cut = len(text) - test["tokens"]
    assert test["tokens"] == len(text) // 5
    nll = -weather.score(text[:cut], text[cut:]).log_probability / test["tokens"]
    assert test["nll"] == pytest.approx(nll, abs=2e-3)
    assert test["perplexity"] == pytest.approx(math.exp(test["nll"]))


def test_the_fitted_matrix_is_the_true_one(train, chain):
    run = train(chain, "data=text model=markov")
    assert run.metrics["model"]["order"] == 1
    np.testing.assert_allclose(run.transitions().loc[[*"abc"], [*"abc"]], CHAIN, atol=0.015)


@pytest.mark.parametrize("head", ["mlp", "rnn", "gru", "lstm", "transformer", "seq2seq"])
def test_networks_reach_the_entropy_of_a_chain(train, chain, head):
    entropy = -np.linalg.matrix_power(CHAIN, 100)[0] @ (CHAIN * np.log(CHAIN)).sum(1)
    run = train(chain, steps(head, 60), model=head, lookback=4)
    assert run.metrics["test"]["nll"] == pytest.approx(entropy, rel=0.02)


def test_kneser_ney_against_its_definition(train):
    model = train(WEATHER, "data=text model=markov model.order=1").model
    corpus = Corpus.learn(WEATHER.read_text("utf-8"), False, 10_000, None)
    codes, size = corpus.codes[: corpus.cuts[0]].tolist(), len(model.vocabulary.tokens)
    pairs = Counter(pairwise(codes))

    def interpolated(counts, every_count, lower):
        n = [sum(c == k for c in every_count) + 1 for k in range(5)]
        y = n[1] / (n[1] + 2 * n[2])
        off = [0] + [
            np.clip(k - (k + 1) * y * n[k + 1] / n[k], 0.1 * k, 0.95 * k) for k in (1, 2, 3)
        ]
        taken = np.array([off[min(c, 3)] for c in counts])
        return (counts - taken + taken.sum() * lower) / sum(counts)

    contexts = Counter(after for _, after in pairs)
    lower = interpolated([contexts[t] for t in range(size)], contexts.values(), 1 / size)
    expected = interpolated([pairs[1, t] for t in range(size)], pairs.values(), lower)
    window = Window(torch.tensor([[[1]]]), torch.tensor([[[True]]]))
    np.testing.assert_allclose(model.markov(window)[0].raw.flatten().exp(), expected, rtol=1e-4)


def test_the_vocabulary_comes_from_the_training_part():
    corpus = Corpus.learn(
        "the cat, the hat. " * 9 + "a new dog came along", True, 100, [0.8, 0, 0.2]
    )
    assert set(corpus.vocabulary.tokens) == {"<unknown>", "the", "cat", "hat", ",", "."}
    assert corpus.codes[-5:].tolist() == [0] * 5


def test_words_are_written_with_their_spaces(train, here):
    Path("words.txt").write_text("the cat sat, and it's warm.\n" * 30)
    run = train("words.txt", "data=text model=markov", tokens="word")
    assert run.generate("the cat", length=6, temperature=0) == "the cat sat, and it's warm."


def test_there_is_a_text_to_begin_with(train):
    run = train(None, "data=text model=markov model.order=3")
    assert run.metrics["test"]["nll"] < 2 and run.metrics["verdict"]["against"] == "markov"


def test_standard_output_holds_the_text_alone(counted, cli):
    prompt = "it's ${x}, [a=b] 龘 今天天气"
    done = cli("generate", f"run={counted.path}", f"prompt={prompt}", "length=2", "temperature=0")
    assert done.stdout == prompt + "真好\n" and "龘" in done.stderr


def test_a_seed_repeats_a_sample(counted):
    first, again, other = (counted.generate("今", length=80, seed=seed) for seed in (0, 0, 1))
    assert first == again != other


def test_score_writes_json(counted, cli):
    done = cli("score", f"run={counted.path}", "prompt=今天天气", "continuation=真好", "out=s.json")
    found = json.loads(Path("s.json").read_text("utf-8"))
    assert done.returncode == 0 and [t["token"] for t in found["tokens"]] == ["真", "好"]
    assert found["log_probability"] == pytest.approx(math.log(0.75), abs=0.15)


def test_mistakes_get_a_message(counted, cli, train):
    Path("empty.txt").touch()
    with pytest.raises(LagwiseError, match="empty"):
        train("empty.txt", "data=text")
    assert "prompt is empty" in cli("generate", f"run={counted.path}", "prompt=").stderr
    assert "model of text" in cli("predict", f"run={counted.path}").stderr


def test_the_benchmark_recipe_runs(train):
    run = train(WEATHER, "experiment=shakespeare trainer.max_steps=2")
    assert run.metrics["test"]["tokens"] == len(WEATHER.read_text("utf-8")) // 10
