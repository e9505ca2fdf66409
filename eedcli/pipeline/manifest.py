"""`.eed-manifest.json`: how a duplicate is made. `.eed-plan-*.json`: which files it must have."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, field_validator

from eedcli import __version__
from eedcli.data.discovery.selection import Selection
from eedcli.errors import UsageError
from eedcli.files import VERSION, digest, reading_record, write_record, write_whole

NAME = ".eed-manifest.json"
_CURE = "Restore it, or make the duplicate anew in another DST."
_PLAN = ".eed-plan-"


class Manifest(BaseModel):
    version: int = VERSION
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

    @field_validator("lineage")
    @classmethod
    def _are_manifests(cls, lineage: list[dict[str, Any]]) -> list[dict[str, Any]]:
        if not all(isinstance(parent.get("source"), str) for parent in lineage):
            raise ValueError("an ancestor has no source")
        return lineage

    @property
    def ancestors(self) -> list[str]:
        """The datasets that the source is a duplicate of."""
        return [parent["source"] for parent in self.lineage]

    def write(self, root: Path, *, replace: bool) -> None:
        write_record(root / NAME, self.model_dump(), replace=replace)


def read_manifest(root: Path) -> Manifest | None:
    try:
        with reading_record(root / NAME, _CURE) as record:
            return Manifest.model_validate(record)
    except (FileNotFoundError, NotADirectoryError):
        return None


def enclosing_duplicate(root: Path) -> tuple[Path | None, Manifest | None]:
    for folder in (root, *root.parents):
        if manifest := read_manifest(folder):
            if manifest.variants:
                raise UsageError(f"{root} holds several duplicates. Name {folder}/<steps>.")
            return folder, manifest
        if os.path.exists(folder / f"{_PLAN}all.json"):
            raise UsageError(f"{folder} has lost its {NAME}. {_CURE}")
    return None, None


def write_plan(root: Path, roles: Mapping[str, str], unused: list[str], *, whole: bool) -> None:
    """Runs on lists of files add up, so each list has a plan of its own."""
    data = json.dumps({"version": VERSION, "roles": roles, "unused": unused}).encode()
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
        with reading_record(path, "Run the command that made the duplicate again.") as plan:
            roles.update(plan["roles"].items())
            unused.update(plan["unused"])
    return roles, unused, whole
