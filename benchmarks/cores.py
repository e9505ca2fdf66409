"""One core against all, at `mild` 5792: seconds"""

from functools import partial
from typing import Any

import eedcli
from benchmarks.tools import FRAME, SIZES, Rows, fresh, name, photo, street, timed
from eedcli.cluster import allowed_cores


def rows() -> Rows:
    cores = allowed_cores()
    yield "Job", "One core", f"{cores} cores", "Gain"
    jobs: dict[str, list[Any]] = {
        "Function, one frame": [
            partial(eedcli.diffuse, photo(*FRAME), threads=n) for n in (1, cores)
        ]
    }
    for size, count in [(FRAME, 1), *zip(SIZES, (3000, 200, 64, 4), strict=True)]:
        count = count if count == 1 else count * cores // 2
        source = street(f"{name(size)}-{count}", size, count)
        commands = [fresh("diffuse", source, "--device", "cpu", "--workers", n) for n in (1, cores)]
        jobs[f"Command, {count} of {name(size)}"] = commands
    for job, actions in jobs.items():
        one, many = timed(*actions, repeats=5 if job.startswith("Function") else 1)
        yield job, f"{one:.2f}", f"{many:.2f}", f"{one / many:.2f}"
