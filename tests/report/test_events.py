from io import BytesIO

import pytest
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.plugins.hparams import metadata


def events(folder, training):
    return EventAccumulator(str(folder / "tensorboard" / training)).Reload()


def test_the_results_join_the_curves_in_one_run(prices):
    logged = events(prices.path, "mlp")
    assert {"loss/train", "loss/val", "val/mse"} <= set(logged.Tags()["scalars"])
    assert logged.Scalars("test/mse")[0].value == pytest.approx(prices.metrics["test"]["mse"])
    figures = {f"figures/{path.stem}" for path in (prices.path / "figures").iterdir()}
    assert set(logged.Tags()["images"]) == figures
    (image,) = logged.Images("figures/forecast")
    assert Image.open(BytesIO(image.encoded_image_string)).size == (image.width, image.height)


def test_a_baseline_has_events_too(panel):
    assert "test/mse" in events(panel.path, "").Tags()["scalars"]


def test_samples_are_logged_as_code(text):
    (sample,) = events(text.path, "gru").Tensors("samples/temperature_0")
    assert sample.tensor_proto.string_val[0].decode().startswith("    今天 <b>")


def test_each_model_of_a_sweep_keeps_its_own_hyperparameters(sweep):
    hparams = {}
    for trial, name in enumerate(["mlp", "transformer"]):
        content = events(sweep / str(trial), name).PluginTagToContent(metadata.PLUGIN_NAME)
        assert metadata.EXPERIMENT_TAG not in content  # it would fix the columns for all runs
        start = content[metadata.SESSION_START_INFO_TAG]
        hparams[name] = metadata.parse_session_start_info_plugin_data(start).hparams
        assert hparams[name]["model.name"].string_value == name
    assert hparams["transformer"]["model.heads"].number_value > 0
    assert "model.heads" not in hparams["mlp"]
