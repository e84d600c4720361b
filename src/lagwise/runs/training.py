"""A whole run, from checked settings to a finished folder."""

from functools import partial
from pathlib import Path
from typing import Any

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.data.sources import Source, fingerprint, load_table, load_text
from lagwise.data.text import Corpus
from lagwise.report import terminal
from lagwise.report.publish import publish_run
from lagwise.runs import folder as files
from lagwise.runs.config import flattened
from lagwise.runs.job import Job
from lagwise.runs.numbers import Results, plan, run_numbers
from lagwise.runs.rules import is_text
from lagwise.runs.texts import run_text


def train(
    settings: Settings,
    folder: Path,
    source: Source | None = None,
    *,
    resumed: bool = False,
    quiet: bool = False,
) -> dict[str, Any] | None:
    """Returns the metrics, or None in a process that only helps to train."""
    data = settings["data"]
    job = Job(settings, folder, shows_progress=not quiet)
    if files.writes() and not resumed:
        files.refuse_if_used(folder)
    if is_text(settings):
        text = load_text(data)
        corpus = Corpus.learn(text, data["tokens"] == "word", data["vocabulary"], data["split"])
        unit = "words" if corpus.vocabulary.by_word else "characters"
        size = len(corpus.vocabulary.tokens)
        reading = [f"Read {len(corpus.codes):,} {unit}, with a vocabulary of {size:,}."]
        digest, work = fingerprint(text), partial(run_text, job, corpus)
        del text
    else:
        table = load_table(data, source)
        reading, digest = table.notes, fingerprint(table)
        work = partial(run_numbers, job, table, plan(table, settings))
    if resumed and settings["data_hash"] != digest:
        raise LagwiseError(
            f"The data has changed since {folder} began, so it cannot go on. Start a new run."
        )
    if files.writes() and not resumed:
        files.claim(folder, settings | {"data_hash": digest})
    quiet = quiet or not files.writes()
    if not quiet:
        terminal.show_notes(reading)

    try:
        results = work()
    except LagwiseError:
        if not (folder / "checkpoints").exists():  # nothing to resume, so leave the folder free
            (folder / files.CONFIG).unlink(missing_ok=True)
        raise
    if results is None:
        return None
    results.record |= {"reading": reading, "data_hash": digest, "trainings": job.trainings}
    return finish(results, settings, folder, quiet)


def finish(results: Results, settings: Settings, folder: Path, quiet: bool) -> dict[str, Any]:
    """Write what a person looks at and then the metrics, which mark the folder as whole."""
    ahead = results.outlook
    chance = None if ahead is None or ahead.chance_up is None else ahead.chance_up[:1000].tolist()
    record = results.record | files.provenance() | {"notes": results.notes, "chance_up": chance}
    record = files.strict(
        record | {"overrides": settings["overrides"], "levels": settings["levels"]}
    )
    metrics = files.strict(results.metrics)
    files.write_json(folder / files.RECORD, record)
    publish_run(folder, metrics, record, flattened(settings))
    files.write_json(folder / files.METRICS, metrics)
    if not quiet:
        terminal.show_run(metrics, record, ahead and ahead.as_text(), folder)
    return metrics
