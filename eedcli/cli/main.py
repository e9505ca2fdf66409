"""The `eed` command, and how it ends: exit status, signals and closed pipes."""

import gc
import os
import signal
import sys
from contextlib import suppress
from typing import NoReturn

import click

from eedcli import __version__
from eedcli.cli.console import say
from eedcli.cli.duplicate import OperationCommand
from eedcli.cli.evaluate import evaluate
from eedcli.cli.inspect import inspect
from eedcli.cli.presets import presets
from eedcli.cli.preview import preview
from eedcli.cli.train import train
from eedcli.cli.verify import verify
from eedcli.errors import STOP_SIGNALS, EedError, Stopped, cause_of
from eedcli.operations import OPERATIONS


class _Eed(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
        except BrokenPipeError:  # click would turn this into status 1
            _exit_now(128 + signal.SIGPIPE)
        return result


@click.group(
    cls=_Eed,
    commands=[
        *map(OperationCommand, OPERATIONS),
        inspect,
        verify,
        preview,
        presets,
        train,
        evaluate,
    ],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, prog_name="eed")
def eed() -> None:
    """Label-preserving duplicates of image datasets, for studies of texture bias."""


def _stop(number: int, frame: object) -> NoReturn:
    for other in STOP_SIGNALS:  # A second signal must not interrupt the tidying up.
        signal.signal(other, signal.SIG_IGN)
    raise Stopped(number)


def _exit_now(status: int) -> NoReturn:
    """Without waiting for a worker deep in a large image, or for a pipe that nobody reads."""
    signal.signal(signal.SIGALRM, lambda *_: os._exit(status))
    signal.alarm(1)
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


def main() -> None:
    # Our workers are the parallelism. numpy's own pool would follow the node's cores.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")  # Huge pages for torch's large tensors.
    # Imports and plans make millions of objects and no garbage.
    gc.set_threshold(200_000)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        for number in STOP_SIGNALS:
            signal.signal(number, _stop)
        eed(prog_name="eed")
    except Stopped as stop:
        say("eed: stopped. Finished files are kept; run the same command again to resume.")
        _exit_now(stop.exit_status)
    except EedError as error:
        say(f"eed: {error}")
        _exit_now(error.exit_status)
    except (OSError, MemoryError) as error:
        name = getattr(error, "filename", None)
        say(f"eed: {name}: {cause_of(error)}." if name else f"eed: {cause_of(error)}.")
        _exit_now(1)
    finally:
        gc.freeze()  # Or Python would look through all of them once more before it ends.
