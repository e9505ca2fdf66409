"""`studies/<name>.json`: which studies a folder holds, and where their files and data are."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eedcli import presets
from eedcli.files import reading_record, require_own, write_record
from eedcli.studies.study import Original, Study, load_study
from eedcli.studies.workspace import Workspace

_RECORDS, _TRIAL = "studies", "+smoke"


class StudyFile(NamedTuple):
    """A user's study file, and what flags have added to it."""

    path: str
    said: Mapping[str, Sequence[str]]
    layouts: Mapping[str, Any]
    """By dataset. A description is kept whole, as in a duplicate."""

    @classmethod
    def of(cls, name: str, said: Mapping[str, Sequence[str]], study: Study) -> Self | None:
        if name in presets.shipped("studies") or not os.path.isfile(name):
            return None
        written = load_study(name).datasets
        told = {
            key: own for key, own in study.datasets.items() if own.layout != written[key].layout
        }
        layouts = {key: own.model_dump()["layout"] for key, own in told.items()}
        return cls(os.path.abspath(name), {**said, "layout": ()}, layouts)

    def load(self) -> Study:
        study = load_study(self.path, self.said)
        for key in self.layouts.keys() & study.datasets.keys():
            own = dict(study.datasets[key]) | {"layout": self.layouts[key]}
            study.datasets[key] = Original.model_validate(own)
        return study


def claim(root: Path) -> None:
    require_own(root, _RECORDS, "study")
    (root / _RECORDS).mkdir(parents=True, exist_ok=True)


def save(space: Workspace, file: StudyFile | None) -> None:
    record = {"data": space.paths, "study": space.study.model_dump(by_alias=True), "file": file}
    write_record(space.root / _RECORDS / f"{space.name}{_TRIAL * space.is_trial}.json", record)


def saved_paths(root: Path) -> dict[str, str]:
    return {name: path for _, own in _records(root) for name, path in own["data"].items()}


def open_workspaces(root: Path) -> Iterator[Workspace]:
    """As their files are now, where those are at hand. A study supersedes its trial."""
    records = dict(_records(root))
    for stem, record in records.items():
        name, file = stem.removesuffix(_TRIAL), record["file"]
        if name == stem or name not in records:
            study = file.load() if file and os.path.exists(file.path) else record["study"]
            paths = {key: path for key, path in record["data"].items() if key in study.datasets}
            yield Workspace(name, study, root, paths, is_trial=name != stem)


def _records(root: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for path in sorted(root.glob(f"{_RECORDS}/*.json")):
        with reading_record(path, "Delete it and run `eed train study` again.") as record:
            file = StudyFile(*record["file"]) if record.get("file") else None
            study, paths = Study.model_validate(record["study"]), dict(record["data"])
        yield path.stem, {"study": study, "data": paths, "file": file}
