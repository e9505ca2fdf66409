"""Run `python -m benchmarks [SECTION...]`. Each table compares what was timed in one run."""

import os
import sys
import tempfile
from importlib import import_module

SECTIONS = ["solver", "content", "cores", "footprint", "files", "commands", "python", "learning"]

os.environ["OPENBLAS_NUM_THREADS"] = "1"
for section in sys.argv[1:] or SECTIONS:
    if section not in [*SECTIONS, "gpu", "accuracy"]:
        sys.exit(f"The sections are {', '.join(SECTIONS)}, and on request gpu and accuracy.")
    module = import_module(f"benchmarks.{section}")
    print(f"\n## {module.__doc__}\n", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        home = os.getcwd()
        os.chdir(scratch)
        try:
            for number, row in enumerate(module.rows()):
                print(
                    f"| {' | '.join(row)} |" + ("" if number else f"\n{'|---' * len(row)}|"),
                    flush=True,
                )
        finally:
            os.chdir(home)
