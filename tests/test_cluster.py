import os
from pathlib import Path

import pytest

from eedcli.cluster import Shard, allowed_cores, parse_shard
from eedcli.errors import UsageError


def slurm(array=None, **values):
    names = ("ID", "COUNT", "MIN", "MAX", "STEP")
    values |= {f"ARRAY_TASK_{name}": value for name, value in zip(names, array or (), strict=False)}
    return {f"SLURM_{name}": str(value) for name, value in (values | {"JOB_ID": 1}).items()}


@pytest.mark.parametrize(
    ("environment", "shard"),
    [
        (slurm((2, 4, 0, 3, 1), PROCID=0), Shard(2, 4)),
        (slurm((6, 3, 0, 6, 3)), Shard(2, 3)),
        (slurm((1, 4, 1, 4, 1)), Shard(0, 4)),
        (slurm(PROCID=1, NTASKS=2, STEP_NUM_TASKS=2), Shard(1, 2)),
        (slurm(PROCID=0, NTASKS=2), Shard(0, 1)),
        (slurm((1, 2, 0, 1, 1), PROCID=1, STEP_NUM_TASKS=2), Shard(3, 4)),
    ],
)
def test_slurm_shards(environment, shard):
    assert parse_shard("slurm", environment) == shard


@pytest.mark.parametrize(
    ("text", "environment"),
    [("slurm", slurm((3, 2, 1, 3, 1))), ("slurm", {}), ("4/4", {}), ("1", {})],
)
def test_wrong_shards(text, environment):
    with pytest.raises(UsageError, match="I/N"):
        parse_shard(text, environment)


def test_cores_follow_the_allocation(monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    monkeypatch.setattr(Path, "read_text", lambda self: "max 100000")
    assert allowed_cores({}) == 64
    assert allowed_cores(slurm(CPUS_PER_TASK=3, CPUS_ON_NODE=12)) == 3
    two_nodes = slurm(CPUS_ON_NODE=12, STEP_NUM_TASKS=7, STEP_TASKS_PER_NODE="2(x2),3", NODEID=2)
    assert allowed_cores(two_nodes) == 4
