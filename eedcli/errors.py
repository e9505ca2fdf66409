"""The errors that a user can cause. Each message names the file, the cause and the cure."""

import signal
import traceback
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from itertools import islice
from typing import Any

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGUSR1)


class EedError(Exception):
    """Something failed or is missing."""

    exit_status = 1


class UsageError(EedError, ValueError):
    """The request itself is wrong, and no work was done."""

    exit_status = 2


class BadFile(EedError):
    """One file cannot be used. The message is the cause; whoever catches it knows the name."""


class Stopped(BaseException):
    """A signal asked the run to end. Like KeyboardInterrupt, it passes `except Exception`."""

    def __init__(self, number: int = 0) -> None:
        self.exit_status = 128 + number


@contextmanager
def users_code(source: str) -> Iterator[None]:
    """Its errors keep their traceback. Left alone, a missing file would pass for one of ours,
    and `sys.exit()` for success."""
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = error.__traceback__ and error.__traceback__.tb_next
        lines = "".join(traceback.format_exception(type(error), error, frames))
        raise EedError(f"{source} failed in its own code.\n{lines.rstrip()}") from error


def cause_of(error: BaseException) -> str:
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    if isinstance(error, MemoryError):
        return "out of memory; use fewer --workers or ask for more memory"
    return str(error) or type(error).__name__


def some(names: Collection[str], limit: int = 5) -> str:
    """The first few names, for a message."""
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(islice(names, limit)) + rest


def differences(found: Mapping[str, Any], wanted: Mapping[str, Any]) -> str:
    """How two sets of settings differ, for a message. Empty if they agree."""
    parts = []
    for key in {**wanted, **found}:
        old, new = found.get(key), wanted.get(key)
        if old != new:
            nested = isinstance(old, dict) and isinstance(new, dict)
            parts.append(differences(old, new) if nested else f"{key} {old!s:.80}, not {new!s:.80}")  # type: ignore[arg-type]
    return "; ".join(parts[:4])
