"""Many 8x8 images, one step"""

import io
import subprocess
import time
from functools import partial
from pathlib import Path

from PIL import Image

from benchmarks.tools import EED, Rows, peak_megabytes, photo, run, timed


def rows() -> Rows:
    yield "Files", "First result", "Whole run", "Rerun", "`verify`", "`inspect`", "Peak memory"
    file = io.BytesIO()
    Image.fromarray(photo(8, 8)).save(file, "PNG")
    for count in (20_000, 200_000):
        for i in range(count):
            path = Path(f"src{count}/class{i % 200}/{i}.png")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(file.getvalue())
        command = [EED, "diffuse", f"src{count}", f"dst{count}", "--steps", "1", "--quiet"]
        started = time.perf_counter()
        with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE) as process:
            assert process.stdout
            process.stdout.readline()
            first = time.perf_counter() - started
            process.stdout.close()
        peaks: list[float] = []

        def measured(command: list[str] = command, peaks: list[float] = peaks) -> None:
            peaks.append(peak_megabytes(*command))

        seconds = timed(
            measured,
            measured,
            partial(run, EED, "verify", f"dst{count}", "-q"),
            partial(run, EED, "inspect", f"src{count}"),
            repeats=1,
        )
        yield f"{count:,}", *(f"{s:.1f} s" for s in (first, *seconds)), f"{max(peaks):.0f} MB"
