"""The suites of scripts/benchmark.py. Each module that has a `run` is one."""
