"""The `lagwise` command. What is slow to import is imported by the command that needs it."""

import os
import sys
from collections.abc import Sequence
from importlib import import_module

from lagwise.core.collector import spare_collector
from lagwise.core.errors import LagwiseError, suggest

COMMANDS = {
    "train": "Train, backtest, judge and forecast. With -m, a sweep.",
    "inspect": "Say how a file is read.",
    "predict": "Forecast from the end of a file with a saved run.",
    "evaluate": "Backtest a saved run on rows that it has not seen.",
    "compare": "Rank every run under a folder.",
    "generate": "Continue a text.",
    "score": "Show the likeliest next tokens, or a continuation's probability.",
}


def usage() -> str:
    listed = "\n".join(f"  {name:10}{job}" for name, job in COMMANDS.items())
    return (
        f"usage: lagwise COMMAND [key=value ...]\n\n{listed}\n\n"
        "Try: lagwise train model=lstm data=stock\nEach command has its own --help."
    )


def dispatch(arguments: Sequence[str]) -> None:
    if not arguments or arguments[0] in ("-h", "--help"):
        print(usage())
    elif arguments[0] not in COMMANDS:
        raise LagwiseError(f"There is no command {arguments[0]}. {suggest(arguments[0], COMMANDS)}")
    elif arguments[0] == "train":
        import_module("lagwise.cli.train").train(arguments[1:])
    else:
        import_module("lagwise.cli.commands").run(arguments[0], arguments[1:])


def main(arguments: Sequence[str] | None = None) -> None:
    spare_collector()
    try:
        dispatch(sys.argv[1:] if arguments is None else arguments)
    except BrokenPipeError:  # as under `| head`; Python would complain again when it flushes
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (LagwiseError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
