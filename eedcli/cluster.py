"""What share of the work, and of the machine, belongs to this process."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from eedcli.errors import UsageError

T = TypeVar("T")


@dataclass(frozen=True)
class Shard:
    index: int = 0
    count: int = 1

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"

    def take(self, items: Sequence[T]) -> Sequence[T]:
        return items[self.index :: self.count]

    def split(self, inner: "Shard") -> "Shard":
        return Shard(self.index * inner.count + inner.index, self.count * inner.count)


def parse_shard(text: str, environment: Mapping[str, str] = os.environ) -> Shard:
    if text == "slurm":
        return _slurm_shard(environment)
    match = re.fullmatch(r"(\d{1,9})/(\d{1,9})", text.strip())
    if not match or int(match[1]) >= int(match[2]):
        raise UsageError(f"--shard {text}: give `slurm`, or I/N with I from 0 to N - 1, as in 0/4.")
    return Shard(int(match[1]), int(match[2]))


def slurm_number(name: str, environment: Mapping[str, str] = os.environ) -> int | None:
    text = environment.get(f"SLURM_{name}", "")
    return int(text) if text.isdecimal() else None


def _slurm_shard(environment: Mapping[str, str]) -> Shard:
    def number(name: str, default: int) -> int:
        value = slurm_number(name, environment)
        return default if value is None else value

    if not any(f"SLURM_{name}" in environment for name in ("JOB_ID", "ARRAY_TASK_ID", "PROCID")):
        raise UsageError("--shard slurm: this is not a Slurm job. Leave it out, or give I/N.")
    element = number("ARRAY_TASK_ID", 0)
    first, last = number("ARRAY_TASK_MIN", element), number("ARRAY_TASK_MAX", element)
    stride, count = number("ARRAY_TASK_STEP", 1) or 1, number("ARRAY_TASK_COUNT", 1)
    if (last - first) // stride + 1 != count:
        raise UsageError(
            f"--shard slurm: the array's {count} indices from {first} to {last} are not evenly "
            "spaced. Give --shard I/N, as in --shard $SLURM_ARRAY_TASK_ID/8."
        )
    return Shard((element - first) // stride, count).split(step_task(environment))


def step_task(environment: Mapping[str, str] = os.environ) -> Shard:
    """This task among those of its `srun` step."""
    # NTASKS is also set where a batch script runs one process, which must then do everything.
    tasks = slurm_number("STEP_NUM_TASKS", environment) or 1
    return Shard(slurm_number("PROCID", environment) or 0, tasks) if tasks > 1 else Shard()


def local_task(environment: Mapping[str, str] = os.environ) -> Shard:
    """This task among those that the same `srun` step put on this node."""
    if (slurm_number("STEP_NUM_TASKS", environment) or 1) == 1:
        return Shard()
    index = slurm_number("LOCALID", environment) or 0
    node = slurm_number("NODEID", environment) or 0
    # "2(x3),1" is three nodes with two tasks each, then a node with one.
    runs = re.findall(r"(\d+)(?:\(x(\d+)\))?", environment.get("SLURM_STEP_TASKS_PER_NODE", ""))
    counts = [int(tasks) for tasks, nodes in runs for _ in range(int(nodes or 1))]
    tasks = counts[node] if node < len(counts) else int(environment["SLURM_STEP_NUM_TASKS"])
    return Shard(index, max(tasks, index + 1))


def allowed_cores(environment: Mapping[str, str] = os.environ) -> int:
    """The cores of the job or container, which may be far fewer than the node shows."""
    has_affinity = hasattr(os, "sched_getaffinity")
    limits = [len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1]
    if per_task := slurm_number("CPUS_PER_TASK", environment):
        limits.append(per_task)
    elif on_node := slurm_number("CPUS_ON_NODE", environment):
        limits.append(on_node // local_task(environment).count)
    with suppress(OSError, ValueError):
        quota, period = Path("/sys/fs/cgroup/cpu.max").read_text().split()
        limits.append(math.ceil(int(quota) / int(period)))
    return max(1, min(limits))
