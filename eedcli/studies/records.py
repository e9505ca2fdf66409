"""`studies/<name>.json`: which studies a folder holds, and where their files and data are."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

from eedcli import presets
from eedcli.files import reading_record, require_own, write_record
from eedcli.studies.study import Original, Study, load_study, slug
from eedcli.studies.workspace import Workspace

_RECORDS, _TRIAL = "studies", "+smoke"


class StudyFile(NamedTuple):
    """Where a study came from, and what flags have added to it."""

    path: str | None
    """None for a shipped study, which a later eed may word otherwise."""
    said: Mapping[str, Sequence[str]]
    layouts: Mapping[str, Any]
    """What --layout has said of each dataset, in case its file goes."""

    @classmethod
    def of(cls, name: str, said: Mapping[str, Sequence[str]], study: Study) -> Self:
        is_own = name not in presets.shipped("studies") and os.path.isfile(name)
        written = (load_study(name) if is_own else study).datasets
        told = {k: own for k, own in study.datasets.items() if own.layout != written[k].layout}
        layouts = {key: own.model_dump()["layout"] for key, own in told.items()}
        flags = (text.rpartition("=") for text in said.get("layout", ()))
        files = [key + sign + os.path.abspath(to) for key, sign, to in flags if os.path.isfile(to)]
        return cls(os.path.abspath(name) if is_own else None, {**said, "layout": files}, layouts)

    def load(self, stored: Study) -> Study:
        """As its files are now, where they are at hand."""
        study = stored
        if self.path and os.path.exists(self.path):
            study = load_study(self.path, {**self.said, "layout": ()})
        for key in self.layouts.keys() & study.datasets.keys():
            own = dict(study.datasets[key]) | {"layout": self.layouts[key]}
            study.datasets[key] = Original.model_validate(own)
        for text in self.said["layout"]:
            if os.path.isfile(text.rpartition("=")[2]):
                study.tell("layout", text)
        return study


def claim(root: Path) -> None:
    require_own(root, _RECORDS, "study")
    (root / _RECORDS).mkdir(parents=True, exist_ok=True)


def _path(root: Path, name: str, is_trial: bool) -> Path:
    return root / _RECORDS / f"{name}{_TRIAL * is_trial}.json"


def save(space: Workspace, file: StudyFile) -> None:
    record = {"data": space.paths, "study": space.study.model_dump(by_alias=True), "file": file}
    write_record(_path(space.root, space.name, space.is_trial), record)


def saved_paths(root: Path, name: str) -> dict[str, str]:
    """Those of the study's own record, and else of the others in its folder."""
    found = sorted(_listed(root), key=lambda own: own.stem.removesuffix(_TRIAL) == slug(name))
    return {key: path for record in found for key, path in _read(record)[1].items()}


def current_records(root: Path) -> list[Path]:
    """A study supersedes its trial, unless that is newer and the study is not trained."""
    records = _listed(root)
    for trial in [path for path in records if path.stem.endswith(_TRIAL)]:
        if (real := _path(root, trial.stem.removesuffix(_TRIAL), False)) in records:
            space = open_workspace(real)
            is_newer = trial.stat().st_mtime_ns > real.stat().st_mtime_ns
            is_due = is_newer and not all(map(space.is_trained, space.runs()))
            records.remove(real if is_due else trial)
    return records


def _listed(root: Path) -> list[Path]:
    return sorted(root.glob(f"{_RECORDS}/*.json"))


def _read(path: Path) -> tuple[Study, dict[str, str], StudyFile | None]:
    with reading_record(path, "Delete it and run `eed train study` again.") as record:
        file = StudyFile(*record["file"]) if record.get("file") else None
        return Study.model_validate(record["study"]), dict(record["data"]), file


def open_workspace(record: Path) -> Workspace:
    stored, paths, file = _read(record)
    study, name = file.load(stored) if file else stored, record.stem.removesuffix(_TRIAL)
    paths = {key: path for key, path in paths.items() if key in study.datasets}
    return Workspace(name, study, record.parent.parent, paths, is_trial=name != record.stem)
