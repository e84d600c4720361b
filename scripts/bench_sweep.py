"""Time a sweep of short trials: the overhead of a trial, and the speed-up of two joblib jobs.

    python scripts/bench_sweep.py [--trials 20] [--steps 300] [override ...]

Every sweep is a process of its own, and every job has one thread. A trial's overhead is what one
more trial of a single step adds to a sweep: composing, reading, choosing the base, setting up the
Trainer, the backtest and all files.
"""

import argparse
import os
import subprocess
import sys
from tempfile import TemporaryDirectory
from time import perf_counter

TWO_JOBS = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")


def sweep(trials: int, steps: int, *overrides: str) -> float:
    """Seconds from the command to its leaderboard."""
    with TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "lagwise", "train", "-m", f"seed=range({trials})"]
        command += [f"trainer.max_steps={steps}", "patience=null", "trainer=cpu"]
        started = perf_counter()
        subprocess.run(
            [*command, *overrides, f"hydra.sweep.dir={folder}"],
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        return perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--trials", type=int, default=20, help="at least 2")
    parser.add_argument("--steps", type=int, default=300, help="of a short trial")
    parser.add_argument("overrides", nargs="*", help="such as model=lstm")
    given = parser.parse_args()
    trials, steps, overrides = given.trials, given.steps, given.overrides

    sweep(1, 1, *overrides)  # warms the file cache
    single, empty = sweep(1, 1, *overrides), sweep(trials, 1, *overrides)
    one, two = sweep(trials, steps, *overrides), sweep(trials, steps, *overrides, *TWO_JOBS)
    overhead = (empty - single) / (trials - 1)
    fixed = single - overhead  # imports and the leaderboard, which jobs cannot share out

    print(f"{trials} trials of {steps} steps, on {os.cpu_count()} cores")
    print(f"overhead of a trial           {overhead:6.2f} s   (target: at most 1)")
    print(f"training in a trial           {(one - empty) / trials:6.2f} s")
    print(f"start and end of a sweep      {fixed:6.2f} s")
    print(f"one job                       {one:6.2f} s")
    print(f"two jobs                      {two:6.2f} s")
    print(f"speed-up, whole command       {one / two:6.2f} ×   (target: at least 1.7)")
    print(f"speed-up, less start and end  {(one - fixed) / (two - fixed):6.2f} ×")


if __name__ == "__main__":
    main()
