"""The processes that train or evaluate together, under torchrun or srun."""

import os
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed as dist

from eedcli import devices
from eedcli.cluster import Shard, allowed_cores, local_task, slurm_number, step_task
from eedcli.errors import UsageError

T = TypeVar("T")
ALONE = "alone"


@dataclass(frozen=True)
class Processes:
    shard: Shard
    device: torch.device
    cores: int

    @property
    def leads(self) -> bool:
        return self.shard.index == 0

    def gather(self, value: T) -> list[T]:
        """Every process's value, in every process."""
        if self.shard.count == 1:
            return [value]
        values: list[Any] = [None] * self.shard.count
        dist.all_gather_object(values, value)
        return values

    def autocast(self, precision: str) -> torch.autocast:
        """bfloat16 where the hardware has it; emulated, it would be slower than float32."""
        if self.device.type == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return torch.autocast(self.device.type, torch.bfloat16, precision == "auto" and native)


def turn_off_tf32() -> None:
    """By default cuDNN convolves float32 with 10 bits of mantissa. Training in `auto` precision
    has no use for that either, since every GPU with TF32 has bfloat16."""
    torch.set_float32_matmul_precision("highest")
    torch.backends.cudnn.allow_tf32 = False
    # The older switch above leaves convolutions to inherit from this newer one.
    torch.backends.cudnn.fp32_precision = "ieee"


@contextmanager
def join(
    device: str = "auto", workers: int | None = None, shard: str | None = None
) -> Iterator[Processes]:
    """torchrun's processes always work together. srun's tasks do with `shard` "slurm", since
    they may just as well be separate runs."""
    environment = os.environ
    cards = devices.choose(device)
    if shard != ALONE and int(environment.get("WORLD_SIZE", 1)) > 1 and "RANK" in environment:
        rank = Shard(int(environment["RANK"]), int(environment["WORLD_SIZE"]))
        card = cards[int(environment.get("LOCAL_RANK", 0)) % len(cards)]
        cores = max(1, allowed_cores() // int(environment.get("LOCAL_WORLD_SIZE", 1)))
    else:
        rank = step_task() if shard == "slurm" else Shard()
        card, cores = cards[0], allowed_cores()
        if rank.count > 1:
            _meet_under_slurm(rank.count)
    processes = Processes(rank, torch.device(card), workers or cores)
    asked = environment.get("OMP_NUM_THREADS", "")
    torch.set_num_threads(workers or min(cores, max(1, int(asked)) if asked.isdecimal() else cores))
    turn_off_tf32()
    if processes.device.type == "cuda":
        torch.cuda.set_device(processes.device)
    if rank.count > 1:
        backend = "nccl" if processes.device.type == "cuda" else "gloo"
        dist.init_process_group(backend, rank=rank.index, world_size=rank.count)
    yield processes
    if rank.count > 1:
        dist.destroy_process_group()


def _meet_under_slurm(tasks: int) -> None:
    if "MASTER_ADDR" not in os.environ and local_task().count == tasks:
        os.environ["MASTER_ADDR"] = "127.0.0.1"
    elif "MASTER_ADDR" not in os.environ:
        command = ["scontrol", "show", "hostnames", os.environ["SLURM_STEP_NODELIST"]]
        try:
            os.environ["MASTER_ADDR"] = subprocess.check_output(command, text=True).split()[0]
        except (OSError, subprocess.CalledProcessError):
            raise UsageError("scontrol cannot name the first node. Set MASTER_ADDR.") from None
    step = 16 * (slurm_number("JOB_ID") or 0) + (slurm_number("STEP_ID") or 0)
    os.environ.setdefault("MASTER_PORT", str(20_000 + step % 10_000))
