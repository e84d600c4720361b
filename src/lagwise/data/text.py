"""Text as tokens on a tape."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import torch

from lagwise.core.errors import LagwiseError
from lagwise.data.splits import part_sizes
from lagwise.data.tape import Part, Tape

UNKNOWN = "<unknown>"
WORD = re.compile(r"\w+(?:['’]\w+)*|\n|\S")
PIECE = 2**21  # characters handled at once, so that a large text is never held as objects
HELD_OUT = 500_000  # the most tokens in a default validation or test part


def cut(text: str, by_word: bool) -> list[str]:
    return WORD.findall(text) if by_word else list(text)


def _pieces(text: str, by_word: bool) -> Iterator[tuple[np.ndarray, Sequence[str]]]:
    """Stretches of the text, each as codes and the tokens that they stand for."""
    start = 0
    while start < len(text):
        space = re.compile(r"\s").search(text, start + PIECE, start + 2 * PIECE)
        end = space.start() if space else start + 2 * PIECE
        piece, start = text[start:end], end
        if by_word:
            codes, words = pd.factorize(np.array(cut(piece, by_word), object))
            yield codes.astype(np.int32), list(words)
        else:
            codes, points = pd.factorize(np.frombuffer(piece.encode("utf-32-le"), np.uint32))
            yield codes.astype(np.min_scalar_type(len(points))), [chr(point) for point in points]


@dataclass(frozen=True)
class Vocabulary:
    tokens: list[str]  # the first is the unknown token
    by_word: bool

    @cached_property
    def _codes(self) -> dict[str, int]:
        return {token: code for code, token in enumerate(self.tokens)}

    def codes(self, tokens: Sequence[str]) -> np.ndarray:
        return np.array([self._codes.get(token, 0) for token in tokens], np.int32)

    def encode(self, text: str) -> np.ndarray:
        pieces = [self.codes(tokens)[codes] for codes, tokens in _pieces(text, self.by_word)]
        return np.concatenate([np.empty(0, np.int32), *pieces])

    def spell(self, code: int, after: str) -> str:
        """A token as it is written after the text `after`."""
        token = self.tokens[code]
        joined = not self.by_word or after[-1:] in " \n([{“" or token in "\n.,;:!?)]}”，。；：！？"
        return token if joined else " " + token


@dataclass(frozen=True)
class Corpus:
    vocabulary: Vocabulary
    codes: np.ndarray
    cuts: list[int]  # where training, validation and test end

    @classmethod
    def learn(cls, text: str, by_word: bool, size: int, split: Sequence[Any] | None) -> "Corpus":
        """The vocabulary is the commonest `size` tokens of the training part."""
        pieces = list(_pieces(text, by_word))
        total = sum(len(codes) for codes, _ in pieces)
        train, val, test = (int(n[0]) for n in part_sizes(np.array([max(total, 1)]), split))
        if split is None:
            val, test = min(val, HELD_OUT), min(test, HELD_OUT)
            train = total - val - test
        if train < 8:
            raise LagwiseError(
                f"The text is too short: it has {total} tokens, and training needs 8 of them."
                if total
                else "The text is empty. Check data.path."
            )
        counts, left = [], train
        for codes, tokens in pieces:
            counts.append(
                pd.Series(np.bincount(codes[: max(left, 0)], minlength=len(tokens)), tokens)
            )
            left -= len(codes)
        count = pd.concat(counts).groupby(level=0).sum().sort_values(ascending=False, kind="stable")
        # Words met once stand in for those never met, so that the unknown token is learned too.
        least = 2 if by_word and (count > 1).sum() > 1 else 1
        vocabulary = Vocabulary([UNKNOWN, *count[count >= least].index[:size]], by_word)
        width = np.int16 if len(vocabulary.tokens) < 2**15 else np.int32
        codes = np.concatenate([vocabulary.codes(t).astype(width)[c] for c, t in pieces])
        return cls(vocabulary, codes, [train, train + val, train + val + test])


def token_tape(codes: np.ndarray, reach: int) -> Tape:
    """One track, with `reach` blank rows at each end."""
    values = torch.from_numpy(np.pad(codes, reach))[:, None]
    observed = torch.zeros_like(values, dtype=torch.bool)
    observed[reach:-reach] = True
    return Tape(values, observed, torch.tensor([reach]), len(values))


def token_part(tape: Tape, begin: int, end: int) -> Part:
    """Tokens `begin` to `end`, for training. Labels come at every position of a chunk, so the first
    and the last origin say it all.
    """
    reach = int(tape.starts[0])
    usable = torch.zeros_like(tape.observed)
    usable[reach + begin : reach + end] = True
    origins = [reach + max(begin, 1) - 1, reach + end - 2] if end > begin else []
    return Part(torch.tensor(origins, dtype=torch.int64), usable)
