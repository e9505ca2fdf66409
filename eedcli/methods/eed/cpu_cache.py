"""Compiled CPU kernels, kept on disk between runs.

Numba's own cache notices a change in one source file only, and two processes that add different
entries to one index at the same moment can swap them. On a shared home that would hand a node
code for another CPU. So every source version, CPU and signature gets a folder to itself.
"""

import hashlib
import os
import pickle
import sys
import threading
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite.binding import get_host_cpu_name

from eedcli.files import cache_folder
from eedcli.methods.eed import arithmetic, cpu_kernel, simd
from eedcli.methods.eed.schedule import SWEEP

_compiling = threading.Lock()


def kernel_for(constants: cpu_kernel.Constants) -> Callable[..., None]:
    with _compiling:
        return _compiled(numba.typeof(constants))


@cache
def _compiled(constants: Any) -> Any:
    rows = numba.float32[:, :, :]
    rings = numba.types.NamedUniTuple(rows, 4, cpu_kernel.Rings)
    signature = (rows, rows, numba.from_dtype(SWEEP)[::1], rings, constants)

    def build(cache: bool) -> Any:
        return numba.njit([signature], cache=cache, **cpu_kernel.OPTIONS)(cpu_kernel.take_sweeps)

    configured = numba.config.CACHE_DIR
    try:
        home = Path(configured, "eed") if configured else cache_folder()
        folder = home / _fingerprint(signature)
        folder.mkdir(parents=True, exist_ok=True)
        if os.access(folder, os.W_OK):
            numba.config.CACHE_DIR = str(folder)
            return build(cache=True)
    except (OSError, EOFError, pickle.UnpicklingError):
        pass  # A read-only, full or damaged cache costs a compilation, not the run.
    finally:
        numba.config.CACHE_DIR = configured
    return build(cache=False)


def _fingerprint(signature: tuple[Any, ...]) -> str:
    sources = [Path(str(module.__file__)).read_bytes() for module in (arithmetic, cpu_kernel, simd)]
    cpu = numba.config.CPU_NAME or get_host_cpu_name()
    facts = (sources, signature, cpu, simd.CPU_FEATURES, numba.__version__, sys.version)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:20]
