"""Which devices to compute on. Importing torch takes seconds, so a machine with no GPU skips it."""

import os
import re
import warnings
from glob import glob

from eedcli.cluster import local_task
from eedcli.errors import EedError, UsageError

CPU = "cpu"


def gpu_present() -> bool:
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1", "NoDevFiles"):
        return False
    if os.path.exists("/usr/lib/wsl/lib/libcuda.so"):
        return True
    for node in glob("/dev/nvidia[0-9]*"):
        try:
            os.close(os.open(node, os.O_RDONLY))
        except PermissionError:
            if os.access(node, os.R_OK):
                continue  # Slurm's cgroup keeps other jobs' cards from us.
        except OSError:
            pass  # Ours, and out of order: torch will say how.
        return True
    return False


def choose(name: str) -> list[str]:
    """Torch's names of the devices that `--device NAME` stands for."""
    if not re.fullmatch(r"auto|cpu|mps|cuda(:\d{1,3})?", name):
        raise UsageError(f"--device {name}: give auto, cpu, cuda, cuda:N or mps.")
    if name == CPU or (name == "auto" and not gpu_present()):
        return [CPU]

    import torch

    if name == "mps":
        if not torch.backends.mps.is_available():
            raise UsageError("--device mps: torch finds no Apple GPU. Use --device cpu.")
        return [name]
    with warnings.catch_warnings(action="ignore"):
        try:
            torch.cuda.init()
        except (RuntimeError, AssertionError) as error:
            reason = str(error).strip().splitlines()[0]
            if name != "auto":
                raise UsageError(f"--device {name}: {reason} Use --device cpu.") from None
            raise EedError(
                f"This machine has an NVIDIA GPU, but torch {torch.__version__} cannot use it: "
                f"{reason} Install a torch that suits the driver, or pass --device cpu."
            ) from None
    cards = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    if ":" not in name:
        task = local_task()
        return list(task.take(cards)) or [cards[task.index % len(cards)]]
    if name not in cards:
        raise UsageError(f"--device {name}: the visible GPUs are {', '.join(cards)}.")
    return [name]
