"""Where training runs: from the `trainer` settings to Lightning's devices and processes."""

import multiprocessing
import os
import re
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import lightning as L
import torch
from lightning.pytorch.plugins.environments import LightningEnvironment, SLURMEnvironment
from lightning.pytorch.strategies import DDPStrategy
from torch.multiprocessing import ProcessExitedException, ProcessRaisedException

from lagwise.core.build import Settings
from lagwise.core.errors import LagwiseError
from lagwise.training.quiet import quiet

CPU_PROCESSES = 2  # of trainer=ddp, where no number is given


def trainer_arguments(settings: Settings) -> Settings:
    """The settings, with every `auto` resolved."""
    arguments, cuda = dict(settings), torch.cuda.is_available()
    if arguments["accelerator"] == "auto":  # Apple's GPUs lack the float64 that a tape needs
        arguments["accelerator"] = "cuda" if cuda else "cpu"
    if arguments["accelerator"] in ("gpu", "cuda") and not cuda:
        raise LagwiseError("PyTorch finds no CUDA GPU here. Use trainer=cpu.")
    if str(arguments.get("precision")) in ("16-true", "bf16-true", "64", "64-true"):
        raise LagwiseError(  # Lightning would cast a window's float64 values along with the weights
            f"trainer.precision={arguments['precision']} will not do. "
            "It must be 32-true, bf16-mixed or 16-mixed."
        )
    on_cpu, ddp = arguments["accelerator"] == "cpu", arguments["strategy"] != "auto"

    if launched := _launched():
        return arguments | launched | {"strategy": arguments["strategy"] if ddp else "ddp"}
    if arguments["num_nodes"] > 1:
        raise LagwiseError("With trainer.num_nodes above 1, start the run with torchrun or srun.")
    if SLURMEnvironment.detect():  # a job of one task, which must start its own processes
        arguments["plugins"] = [LightningEnvironment()]
    devices = arguments["devices"]
    if devices in ("auto", -1):
        devices = (CPU_PROCESSES if ddp else 1) if on_cpu else torch.cuda.device_count()
    processes = len(devices) if isinstance(devices, list) else devices
    if type(processes) is not int or processes < 1:
        raise LagwiseError(
            f"trainer.devices={devices} will not do. It must be a count, a list of GPUs, or auto."
        )
    if arguments["strategy"] in ("auto", "ddp", "ddp_spawn"):
        # Lightning's own "ddp" would start this whole command again, a sweep included.
        arguments["strategy"] = Workers(processes, on_cpu) if processes > 1 else "auto"
    elif str(arguments["strategy"]).startswith(("ddp", "fsdp", "deepspeed")):
        raise LagwiseError(
            f"trainer.strategy={arguments['strategy']} needs torchrun or srun. Use trainer=ddp."
        )
    return arguments | {"devices": devices}


def _launched() -> Settings:
    """The processes that torchrun or srun have started, if there are several."""
    env = os.environ
    if (world := int(env.get("WORLD_SIZE", 1))) > 1:
        nodes = world // int(env.get("LOCAL_WORLD_SIZE", world))
    elif (world := int(env.get("SLURM_NTASKS", 1))) > 1:
        nodes = int(env.get("SLURM_NNODES", 1))
    else:
        return {}
    return {"num_nodes": nodes, "devices": world // nodes}


class Workers(DDPStrategy):
    """DDP in processes that live for one training, and that share out their parent's threads."""

    def __init__(self, processes: int, on_cpu: bool) -> None:
        # A fork server imports Lightning once for all the trainings of a sweep or an ensemble.
        served = on_cpu and "forkserver" in multiprocessing.get_all_start_methods()
        if served:
            multiprocessing.set_forkserver_preload([__name__, "lagwise.training.fit"])
        if multiprocessing.get_start_method(allow_none=True) == "loky":
            multiprocessing.set_start_method("spawn", force=True)  # a child cannot find joblib's
        super().__init__(start_method="forkserver" if served else "spawn")
        self.threads = max(1, torch.get_num_threads() // processes)

    def setup_environment(self) -> None:
        """The first thing that runs in each worker."""
        threading.Thread(target=_end_with_parent, daemon=True).start()
        self.for_good = ExitStack()
        self.for_good.enter_context(quiet())
        torch.set_num_threads(self.threads)
        assert self.model is not None
        for part in (*self.model.parameters(), *self.model.buffers()):
            part.data = part.data.clone()  # it came in memory that all the workers share
        if loopback := next((n for _, n in socket.if_nameindex() if n in ("lo", "lo0")), None):
            os.environ.setdefault("GLOO_SOCKET_IFNAME", loopback)
        super().setup_environment()


def _end_with_parent() -> None:
    """An orphan would train on, and write into a folder that has been resumed since."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def supervised(trainer: L.Trainer) -> Iterator[None]:
    """Let a training end alike in one process and in many, and leave this one as it was."""
    port, on_interrupt = os.environ.get("MASTER_PORT"), signal.getsignal(signal.SIGINT)
    try:
        yield
    except SystemExit:  # Lightning's answer to Ctrl-C and SIGTERM, after which it ignores Ctrl-C
        if threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGINT, on_interrupt)
        raise KeyboardInterrupt from None
    except ProcessRaisedException as error:
        if ours := re.search(rf"^[\w.]+\.{LagwiseError.__name__}: (.*)", str(error), re.M):
            raise LagwiseError(ours[1]) from error
        raise
    except ProcessExitedException as error:
        raise LagwiseError(f"A worker of trainer=ddp was lost: {error}.") from error
    finally:
        launcher: Any = trainer.strategy.launcher
        for worker in getattr(launcher, "procs", ()):
            worker.kill()
        if port is None:  # the next training must look for a free one again
            os.environ.pop("MASTER_PORT", None)
