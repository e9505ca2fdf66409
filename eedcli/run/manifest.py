"""`.eed-manifest.json`: how a duplicate is made. `.eed-plan-*.json`: which files it must have."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from eedcli import __version__
from eedcli.data.discovery.selection import Selection
from eedcli.errors import UsageError, cause_of
from eedcli.files import digest, write_whole

FORMAT_VERSION = 1
NAME = ".eed-manifest.json"
_PLAN = ".eed-plan-"


class Manifest(BaseModel):
    version: int = FORMAT_VERSION
    eed: str = __version__
    settings: dict[str, Any]
    """Everything that decides the pixels."""
    source: str
    source_fingerprint: str
    """Recognises the source under another path, such as a node's scratch disk."""
    selection: Selection
    variants: list[str] = []
    """Not empty for a folder that holds several duplicates."""
    lineage: list[dict[str, Any]] = []
    """The manifests of the duplicates that this one was made from, oldest first."""

    @property
    def ancestors(self) -> list[str]:
        """The datasets that the source is a duplicate of."""
        return [parent["source"] for parent in self.lineage]

    def write(self, root: Path, *, replace: bool) -> None:
        text = json.dumps(self.model_dump(), indent=2)
        write_whole(root / NAME, f"{text}\n".encode(), replace=replace)


def read_manifest(root: Path) -> Manifest | None:
    try:
        return Manifest.model_validate(_read(root / NAME))
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValidationError:
        raise _damaged(root / NAME) from None


def write_plan(root: Path, roles: Mapping[str, str], unused: list[str], *, whole: bool) -> None:
    """Runs on lists of files add up, so each list has a plan of its own."""
    data = json.dumps({"version": FORMAT_VERSION, "roles": roles, "unused": unused}).encode()
    path = root / f"{_PLAN}{'all' if whole else digest(data)[:16]}.json"
    if not path.exists() or path.read_bytes() != data:
        write_whole(path, data)


def read_plans(root: Path) -> tuple[dict[str, str], set[str], bool]:
    """The role of each file asked for, the source's other files, and whether all was asked for."""
    everything = root / f"{_PLAN}all.json"
    whole = everything.exists()
    roles: dict[str, str] = {}
    unused: set[str] = set()
    for path in [everything] if whole else sorted(root.glob(f"{_PLAN}*.json")):
        try:
            plan = _read(path)
            roles |= plan["roles"]
            unused.update(plan["unused"])
        except UsageError:
            raise
        except (KeyError, TypeError, ValueError):
            raise _damaged(path) from None
    return roles, unused, whole


def check_version(record: Mapping[str, Any], path: Path) -> None:
    if record["version"] != FORMAT_VERSION:
        raise UsageError(f"{path} has format {record['version']!r}, from a newer eed. Upgrade eed.")


def _read(path: Path) -> Any:
    try:
        record = json.loads(path.read_bytes())
        check_version(record, path)
    except (FileNotFoundError, NotADirectoryError, UsageError):
        raise
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {cause_of(error)}.") from None
    except (KeyError, TypeError, ValueError, RecursionError):
        raise _damaged(path) from None
    return record


def _damaged(path: Path) -> UsageError:
    return UsageError(f"{path} is damaged. Restore it, or make the duplicate anew in another DST.")
