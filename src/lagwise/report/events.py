"""A run's results as TensorBoard events: scalars, images, text and hyperparameters."""

import time
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from PIL import Image
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams import api_pb2, metadata, plugin_data_pb2
from tensorboard.plugins.text.summary_v2 import text_pb
from tensorboard.summary.writer.record_writer import RecordWriter

from lagwise.core.files import atomic
from lagwise.report.saved import Saved
from lagwise.report.sentences import findings

NOT_HYPERPARAMETERS = ("members", "overrides", "resume", "trust", "data_hash")


def _scalars(metrics: dict[str, Any]) -> Summary:
    groups = {part: metrics[part] for part in ("val", "test", "seconds")} | {
        "model": {key: metrics["model"][key] for key in ("parameters", "network_gain")},
        "verdict": {key: (metrics["verdict"] or {}).get(key) for key in ("skill", "p_value")},
    }
    return Summary(
        value=[
            Summary.Value(tag=f"{group}/{key}", simple_value=value)
            for group, values in groups.items()
            for key, value in values.items()
            if value is not None
        ]
    )


def _image(name: str, image: Image.Image) -> Summary:
    # TensorBoard checksums each byte in pure Python, and a palette leaves a third of the bytes.
    image.quantize(method=Image.Quantize.FASTOCTREE).save(file := BytesIO(), "png")
    encoded = Summary.Image(
        height=image.height, width=image.width, colorspace=3, encoded_image_string=file.getvalue()
    )
    return Summary(value=[Summary.Value(tag=f"figures/{name}", image=encoded)])


def _texts(run: Saved) -> Iterator[Summary]:
    yield text_pb("verdict", "\n\n".join(findings(run.metrics, run.prices)))
    for sample in run.record.get("samples", []):
        lines = (sample["prompt"] + sample["text"]).splitlines()
        block = "\n".join(f"    {line}" for line in lines)  # indented, so never read as Markdown
        yield text_pb(f"samples/temperature_{sample['temperature']:g}", block)


def _session(hparams: dict[str, Any]) -> Iterator[Summary]:
    """A start and an end, and no experiment summary.

    TensorBoard takes its columns from the first such summary that it finds, which would hide every
    other model's hyperparameters. With none, it takes them from all runs.
    """
    start = plugin_data_pb2.SessionStartInfo(start_time_secs=time.time())
    for key, value in hparams.items():
        if value in (None, []) or key in NOT_HYPERPARAMETERS:
            continue
        if key.endswith("._target_"):  # a column is too narrow for a class's whole path
            start.hparams[key.removesuffix("._target_")].string_value = value.rpartition(".")[2]
        elif isinstance(value, bool):
            start.hparams[key].bool_value = value
        elif isinstance(value, int | float):
            start.hparams[key].number_value = value
        else:
            start.hparams[key].string_value = str(value)
    end = plugin_data_pb2.SessionEndInfo(status=api_pb2.STATUS_SUCCESS, end_time_secs=time.time())
    for tag, content in (
        (metadata.SESSION_START_INFO_TAG, {"session_start_info": start}),
        (metadata.SESSION_END_INFO_TAG, {"session_end_info": end}),
    ):
        about = metadata.create_summary_metadata(plugin_data_pb2.HParamsPluginData(**content))
        yield Summary(value=[Summary.Value(tag=tag, metadata=about, tensor=metadata.NULL_TENSOR)])


def _logs(folder: Path) -> Path:
    """Beside the curves of a lone training, so that a run is one run in TensorBoard too."""
    trainings = [path for path in (folder / "tensorboard").glob("*") if path.is_dir()]
    return trainings[0] if len(trainings) == 1 else folder / "tensorboard"


def write_events(run: Saved, images: dict[str, Image.Image], hparams: dict[str, Any]) -> None:
    summaries = [
        *_session(hparams),
        _scalars(run.metrics),
        *_texts(run),
        *(_image(name, image) for name, image in images.items()),
    ]
    now, step, logs = time.time(), run.metrics["model"]["best_step"], _logs(run.folder)
    for earlier in logs.glob("events.*.results"):  # of a run that was stopped at its very end
        earlier.unlink()
    # Files are read in the order of their names, and this one must follow the training's.
    with atomic(logs / f"events.out.tfevents.{int(now) + 1}.results") as draft:
        writer = RecordWriter(draft.open("wb"))
        writer.write(Event(wall_time=now, file_version="brain.Event:2").SerializeToString())
        for summary in summaries:
            writer.write(Event(wall_time=now, step=step, summary=summary).SerializeToString())
        writer.close()
