"""A study in its folder: `duplicates/`, `runs/`, `scores/` and `reports/`.

Several studies may share one folder, and with it the duplicates and runs that they have in common.
"""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from eedcli import presets, settings
from eedcli.data.discovery.selection import Selection
from eedcli.data.labels.classes import ClassSet, chosen_classes
from eedcli.errors import EedError, UsageError, some
from eedcli.files import check_outside, reading_record, require_own, write_record
from eedcli.learning.data import FOR_TRAINING, DataFolder, DataOptions
from eedcli.learning.tasks import TASKS
from eedcli.learning.training.supervised import ModelOptions, SupervisedJob
from eedcli.operations import operation_named
from eedcli.pipeline.opening import require_complete
from eedcli.pipeline.options import Options
from eedcli.pipeline.plan import Plan, make_plan
from eedcli.studies.study import SAME, Derived, Study, slug
from eedcli.weights.files import NAME as WEIGHTS

_RECORDS = "studies"


@dataclass(frozen=True)
class StudyRun:
    model: str
    seed: int
    path: Path

    @property
    def finished(self) -> bool:
        return (self.path / WEIGHTS).exists()


class Workspace:
    def __init__(self, name: str, study: Study, root: Path, paths: Mapping[str, str]) -> None:
        self.name, self.study, self.root = slug(name), study, root
        self.paths = {key: os.path.abspath(path) for key, path in paths.items()}
        if unknown := sorted(paths.keys() - study.datasets.keys()):
            raise UsageError(
                f"--data {unknown[0]}: this study's datasets are {some(study.datasets)}."
            )
        self.training = presets.load(settings.Training, study.preset, study.task, **study.training)
        self.classes = chosen_classes(study.classes)
        self._sources: dict[str, DataFolder] = {}
        used = [name for model in study.models.values() for name in model.mix]
        for used_name in (
            *used,
            *study.evaluate.data,
            *(d.source for d in study.duplicates.values()),
        ):
            if used_name != SAME:
                self._parts(used_name)

    def require_data(self) -> None:
        if missing := [name for name in self.study.datasets if name not in self.paths]:
            hints = (
                f"\n  --data {name}=PATH  {self.study.datasets[name].help}" for name in missing
            )
            raise UsageError(f"This study needs to know where its datasets are:{''.join(hints)}")
        for name, path in self.paths.items():
            if not os.path.isdir(path):
                raise UsageError(f"--data {name}: {path} is no folder.")
        check_outside(self.root, self.paths.values())

    def check_labels(self) -> None:
        """Hours of duplicating must not come before a mistake that shows in the originals."""
        for name in self.study.datasets:
            if any(name in model.mix for model in self.study.models.values()):
                task, folder = TASKS[self.study.task], self.source(name)
                data = folder.split(task.labels(folder.targets), FOR_TRAINING)
                task.select(data, self.classes or ClassSet.of(data.labels.names))

    def _variants(self, derived: Derived) -> list[str]:
        """The folders of a duplicate that can have several, such as step counts."""
        kind = operation_named(derived.command)
        chosen = presets.load(kind.settings_type, derived.preset, **derived.settings)
        return list(map(str, getattr(chosen, kind.varies))) if kind.varies else []

    def _parts(self, name: str) -> tuple[str, str]:
        """The dataset or duplicate, and its step count, as in `mild/5792`."""
        if name in self.study.datasets:
            return name, ""
        base, _, steps = (name, "", "") if name in self.study.duplicates else name.rpartition("/")
        derived = self.study.duplicates.get(base)
        counts = self._variants(derived) if derived else []
        if steps in counts or (not steps and len(counts) < 2):
            return base, steps or "".join(counts)
        raise UsageError(
            f"{name} should be one of {', '.join(f'{base}/{n}' for n in counts) or base}."
        )

    def path(self, name: str) -> Path:
        base, steps = self._parts(name)
        return Path(self.paths[base]) if base in self.study.datasets else self.folder(base) / steps

    def folder(self, duplicate: str) -> Path:
        return self.root / "duplicates" / slug(duplicate)

    def parent(self, name: str) -> Derived | None:
        return self.study.duplicates.get(self._parts(name)[0])

    def data_options(self, name: str) -> DataOptions:
        if derived := self.parent(name):  # A duplicate's records say the rest.
            source = self.data_options(derived.source)
            return DataOptions(Selection(source.selection.layout), skip_bad=source.skip_bad)
        original = self.study.datasets[name]
        return DataOptions(original.selection, original.white_level, skip_bad=original.skip_bad)

    def source(self, name: str) -> DataFolder:
        if name not in self._sources:
            self._sources[name] = DataFolder(self.path(name), self.data_options(name), name)
        return self._sources[name]

    def plan(self, duplicate: str, options: Options) -> Plan:
        derived = self.study.duplicates[duplicate]
        styles = {"styles": self.path(derived.styles)} if derived.styles else {}
        operation = operation_named(derived.command).from_preset(
            derived.preset, **derived.settings | styles
        )
        operation.in_folders = True
        source, said = self.path(derived.source), self.data_options(derived.source)
        if derived.only and (source / derived.only).is_dir():
            source /= derived.only
        own = derived.model_dump(include={"seed", "format", "link"})
        options = replace(options, selection=said.selection, white_level=said.white_level, **own)
        return make_plan(operation, source, self.folder(duplicate), options)

    def is_made(self, duplicate: str) -> bool:
        try:
            for variant in self._variants(self.study.duplicates[duplicate]) or [""]:
                require_complete(self.folder(duplicate) / variant, skip_failed=False)
        except EedError:
            return False
        return True

    def runs(self) -> list[StudyRun]:
        """Seed by seed, so that a study cut short has every model once."""
        return [
            StudyRun(
                name,
                seed,
                self.root / "runs" / slug(f"{self.architecture(name)} {name}") / f"seed-{seed}",
            )
            for seed in self.study.seeds
            for name in self.study.models
        ]

    def architecture(self, model: str) -> str:
        return (
            self.study.models[model].model
            or self.study.model
            or TASKS[self.study.task].default_model
        )

    def job(self, run: StudyRun) -> SupervisedJob:
        model = self.study.models[run.model]
        options = ModelOptions(
            self.architecture(run.model), self.classes, model.pretrained, model.texturize
        )
        mix = [(self.source(name), weight) for name, weight in model.mix.items()]
        return SupervisedJob(self.study.task, mix, options)

    def save(self) -> None:
        require_own(self.root, _RECORDS, "study")
        (self.root / _RECORDS).mkdir(parents=True, exist_ok=True)
        record = {"data": self.paths, "study": self.study.model_dump(by_alias=True)}
        write_record(self.root / _RECORDS / f"{self.name}.json", record)


def saved_paths(root: Path) -> dict[str, str]:
    return {name: path for space in open_workspaces(root) for name, path in space.paths.items()}


def open_workspaces(root: Path) -> Iterator[Workspace]:
    for path in sorted(root.glob(f"{_RECORDS}/*.json")):
        with reading_record(path, "Delete it and run `eed train study` again.") as record:
            study, paths = Study.model_validate(record["study"]), dict(record["data"])
        yield Workspace(path.stem, study, root, paths)
