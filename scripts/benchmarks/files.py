"""The public data, from its publishers' repositories or from a folder, and always checked."""

import hashlib
from pathlib import Path

import numpy as np
import pandas as pd

ETT = "zhouhaoyi/ETDataset/1d16c8f4f943005d613b5bc962e9eeb06058cf07/ETT-small"
M4 = "Mcompetitions/M4-methods/6c1067e5a57161249b17289a565178dc7a3fb3ca/Dataset"
EPF = "thuml/TimeXer/76011909357972bd55a27adba2e1be994d81b327/dataset/EPF"
RATES = "sir-lab/linear-forecasting/9abf0db2b73ff27ebdaf8b852d9eca0fed660b71/data"
PLAYS = "karpathy/char-rnn/6f9487a6fe5b420b7ca9afb0d7c078e37c1d1b4e/data/tinyshakespeare"

# For each file: where it is on GitHub, and its SHA-256.
FILES = {
    "ETTh1.csv": (
        f"{ETT}/ETTh1.csv",
        "f18de3ad269cef59bb07b5438d79bb3042d3be49bdeecf01c1cd6d29695ee066",
    ),
    "ETTh2.csv": (
        f"{ETT}/ETTh2.csv",
        "a3dc2c597b9218c7ce1cd55eb77b283fd459a1d09d753063f944967dd6b9218b",
    ),
    "M4-Hourly-train.csv": (
        f"{M4}/Train/Hourly-train.csv",
        "ea59b7783573c49077a835ab6465c7d66f1474783360f310988a9a737fbca62f",
    ),
    "M4-Hourly-test.csv": (
        f"{M4}/Test/Hourly-test.csv",
        "71a57fccb15e534d973626ada4fb87febf789e9317715b7cc6dd3b5f90db6f42",
    ),
    "epf_NP.csv": (
        f"{EPF}/NP.csv",
        "cbba6af8cf505d6d1fcadf87e86b6651abdae4a1adf616ee4956f6c1cd039fb8",
    ),
    "epf_PJM.csv": (
        f"{EPF}/PJM.csv",
        "58cc0ad32e22e61d9e183b0dc8201747f8c2ef822e469832c5beea8d88251cc0",
    ),
    "epf_BE.csv": (
        f"{EPF}/BE.csv",
        "93ca5ab6614adef1e93e561d5fd6868588c035ea68a676c9423462113303e8ab",
    ),
    "epf_FR.csv": (
        f"{EPF}/FR.csv",
        "ac400691243cc3aac32a4680d5f428f720da61385277813083b9fe61e642bd0c",
    ),
    "epf_DE.csv": (
        f"{EPF}/DE.csv",
        "8cdf1e3f52a9c3530bb36432d5f956a287f951cff696f20478e5be069505388c",
    ),
    "exchange_rate.csv": (
        f"{RATES}/exchange_rate.csv",
        "48b4d9d3d508f5104162e85b9a6042e3557fde11aa9f2944eba8c0d0efc89842",
    ),
    "tinyshakespeare.txt": (
        f"{PLAYS}/input.txt",
        "86c4e6aa9db7c042ec79f339dcb96d42b0075e16b8fc2e86bf0ca57e2dc565ed",
    ),
}


def fetch(name: str, folder: Path | None) -> Path:
    place, checksum = FILES[name]
    if folder is None:
        import pooch

        return Path(pooch.retrieve(f"https://raw.githubusercontent.com/{place}", checksum, name))
    path = next(folder.rglob(name), None)
    if path is None or hashlib.sha256(path.read_bytes()).hexdigest() != checksum:
        raise SystemExit(f"{folder} has no {name} with the checksum of github.com's {place}.")
    return path


def m4_series(part: str, folder: Path | None) -> list[np.ndarray]:
    wide = pd.read_csv(fetch(f"M4-Hourly-{part}.csv", folder), index_col=0)
    return [row.dropna().to_numpy() for _, row in wide.iterrows()]


def long_table(series: list[np.ndarray], frequency: str | None = None) -> pd.DataFrame:
    """With a frequency all series end on one date; without, each counts its rows from 1."""

    def times(rows: int) -> pd.Index:
        if frequency is None:
            return pd.RangeIndex(1, rows + 1)
        return pd.date_range(end="2000-01-01", periods=rows, freq=frequency)

    parts = ({"unique_id": f"s{i:04}", "ds": times(len(y)), "y": y} for i, y in enumerate(series))
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def ett_scaled(folder: Path | None) -> pd.DataFrame:
    """The 14,400 rows of ETTh1 that the protocol uses, standardised by the first 8,640."""
    frame = pd.read_csv(fetch("ETTh1.csv", folder), index_col=0, parse_dates=True)[:14400]
    return (frame - frame[:8640].mean()) / frame[:8640].std(ddof=0)
