"""Give equal-sized pictures to an operation together, on a device of their own."""

import queue
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from eedcli.devices import CPU
from eedcli.pipeline.operation import Loaded, Output

# Enough that a GPU spends far longer on a kernel than Python does on launching it.
GPU_BATCH_PIXELS = 8_000_000


def _out_of_memory(error: Exception) -> bool:
    return isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryError"


class Batcher:
    def __init__(self, devices: Sequence[str], batch_size: int | None) -> None:
        self.on_cpu = list(devices) == [CPU]
        # A CPU gains nothing from batches, and torch's sums there depend on the batch.
        self.size = 1 if self.on_cpu else batch_size or 4096
        self.pixels = float("inf") if batch_size else GPU_BATCH_PIXELS
        self._idle: queue.SimpleQueue[str] = queue.SimpleQueue()
        for device in devices:
            self._idle.put(device)

    def is_full(self, count: int, pixels: int) -> bool:
        return count >= self.size or pixels >= self.pixels

    @contextmanager
    def _device(self) -> Iterator[str]:
        """While one worker has the GPU, the others decode and encode."""
        if self.on_cpu:
            yield CPU
            return
        device = self._idle.get()
        try:
            yield device
        finally:
            self._idle.put(device)

    def run(
        self, loaded: Sequence[Loaded], operate: Callable[[list[Loaded], str], list[Output]]
    ) -> Iterator[tuple[list[Loaded], list[Output] | Exception]]:
        alike = defaultdict(list)
        for item in loaded:
            colour = item.picture.colour
            alike[colour.shape, colour.dtype, item.picture.white].append(item)
        waiting = list(alike.values())
        while waiting:
            batch = waiting.pop()
            result: list[Output] | Exception
            try:
                with self._device() as device:
                    result = operate(batch, device)
            except Exception as error:
                # Without its traceback, which would keep the batch's memory alive.
                result = MemoryError() if _out_of_memory(error) else error
            if isinstance(result, MemoryError) and len(batch) > 1:
                half = len(batch) // 2
                self.pixels = min(self.pixels, half * batch[0].picture.colour[..., 0].size)
                waiting += [batch[half:], batch[:half]]
            else:
                yield batch, result
