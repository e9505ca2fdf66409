"""Getting batches to the model in time."""

import signal
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.utils.data import DataLoader, Dataset

from eedcli.errors import EedError
from eedcli.learning.processes import Processes

_MAX_LOADERS = 12


class _Calls(Dataset[Any]):
    def __init__(self, load: Callable[[Any], Any]) -> None:
        self.load = load

    def __getitem__(self, index: Any) -> Any:
        try:
            return self.load(index)
        except EedError as error:
            return error  # Raised in a worker, it would be wrapped in a traceback.


def load_ahead(
    load: Callable[[Any], Any], indices: Sequence[Any], processes: Processes
) -> Iterator[Any]:
    """`map(load, indices)`, in other processes while a GPU computes. On a CPU the model needs
    every core, so loading takes turns with it, a batch on each."""
    if processes.device.type != "cuda":
        yield from _in_turns(load, indices)
        return
    for batch in DataLoader(
        _Calls(load),
        batch_size=None,
        sampler=indices,
        num_workers=min(processes.cores, _MAX_LOADERS),
        multiprocessing_context="fork",
        pin_memory=True,
        collate_fn=lambda batch: batch,
        worker_init_fn=_leave_signals_to_parent,
    ):
        if isinstance(batch, EedError):
            raise batch
        yield batch


def _in_turns(load: Callable[[Any], Any], indices: Sequence[Any]) -> Iterator[Any]:
    cores = torch.get_num_threads()
    threads = min(cores, _MAX_LOADERS)
    # Loaders get no OpenMP team: with more threads than cores, the model's team sleeps between
    # operations, where it would spin.
    try:
        with ThreadPoolExecutor(threads, initializer=torch.set_num_threads, initargs=(1,)) as pool:
            for start in range(0, len(indices), threads):
                yield from list(pool.map(load, indices[start : start + threads]))
    finally:
        torch.set_num_threads(cores)  # for threads that start later


def _leave_signals_to_parent(worker: int) -> None:
    for number in (signal.SIGINT, signal.SIGUSR1):
        signal.signal(number, signal.SIG_IGN)
