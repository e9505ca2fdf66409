"""A study in its folder: `duplicates/`, `runs/`, `smoke/`, `scores/` and `reports/`.

Several studies may share one folder, and with it the duplicates and runs that they have in common.
"""

import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from eedcli import presets, settings
from eedcli.data.discovery.selection import Selection
from eedcli.data.labels.classes import ClassSet, chosen_classes
from eedcli.errors import EedError, UsageError, some
from eedcli.files import check_outside
from eedcli.learning.data import FOR_TRAINING, DataFolder, DataOptions
from eedcli.learning.tasks import TASKS
from eedcli.learning.training.job import describe_run
from eedcli.learning.training.run_folder import RunFolder
from eedcli.learning.training.supervised import ModelOptions, SupervisedJob
from eedcli.operations import operation_named
from eedcli.pipeline.duplicate import Duplicate
from eedcli.pipeline.freshness import require_complete
from eedcli.pipeline.options import Options
from eedcli.pipeline.plan import Plan, make_plan
from eedcli.studies.study import SAME, Derived, Study, slug

SMOKE_SAMPLES = 8


@dataclass(frozen=True)
class StudyRun:
    model: str
    seed: int
    path: Path


class Workspace:
    def __init__(
        self, name: str, study: Study, root: Path, paths: Mapping[str, str], *, is_trial: bool
    ) -> None:
        """A trial is the study at smoke size."""
        self.name, self.root, self.is_trial = slug(name), root, is_trial
        self.study = study = study.as_smoke() if is_trial else study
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

    def require_paths(self) -> None:
        if missing := [name for name in self.study.datasets if name not in self.paths]:
            hints = (
                f"\n  --data {name}=PATH  {self.study.datasets[name].help}" for name in missing
            )
            raise UsageError(f"This study needs to know where its datasets are:{''.join(hints)}")

    def require_data(self) -> None:
        self.require_paths()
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

    def variants(self, derived: Derived) -> list[str]:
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
        counts = self.variants(derived) if derived else []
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

    def has(self, name: str) -> bool:
        """Whether a dataset or duplicate is at hand."""
        return self.path(name).is_dir() and any(self.path(name).iterdir())

    def data_options(self, name: str) -> DataOptions:
        if derived := self.parent(name):  # A duplicate's records say the rest.
            own = self.data_options(derived.source)
            selection, source = Selection(own.selection.layout), self.source_of(derived)
            return replace(own, selection=selection, white_level=None, source=source)
        said, limit = self.study.datasets[name], SMOKE_SAMPLES if self.is_trial else None
        return DataOptions(said.selection, said.white_level, skip_bad=said.skip_bad, limit=limit)

    def source(self, name: str) -> DataFolder:
        if name not in self._sources:
            self._sources[name] = DataFolder(self.path(name), self.data_options(name), name)
        return self._sources[name]

    def source_of(self, derived: Derived) -> Path:
        whole = self.path(derived.source)
        return whole / derived.only if derived.only and (whole / derived.only).is_dir() else whole

    def plan(self, duplicate: str, options: Options) -> Plan:
        derived = self.study.duplicates[duplicate]
        styles = {"styles": self.path(derived.styles)} if derived.styles else {}
        operation = operation_named(derived.command).from_preset(
            derived.preset, **derived.settings | styles
        )
        operation.in_folders = True
        said = self.data_options(derived.source)
        own = derived.model_dump(include={"seed", "format", "link"})
        options = replace(options, selection=said.selection, white_level=said.white_level, **own)
        try:
            return make_plan(operation, self.source_of(derived), self.folder(duplicate), options)
        except UsageError as error:
            raise UsageError(str(error).replace("another DST", "another --out")) from None

    def is_made(self, duplicate: str) -> bool:
        try:
            for variant in self.variants(self.study.duplicates[duplicate]) or [""]:
                require_complete(Duplicate(self.folder(duplicate) / variant), skip_failed=False)
        except EedError:
            return False
        return True

    def runs(self) -> list[StudyRun]:
        """Seed by seed, so that a study cut short has every model once."""
        runs = self.root / ("smoke" if self.is_trial else "runs")
        return [
            StudyRun(name, seed, runs / slug(f"{self.architecture(name)} {name}") / f"seed-{seed}")
            for seed in self.study.seeds
            for name in self.study.models
        ]

    def architecture(self, model: str) -> str:
        return (
            self.study.models[model].model
            or self.study.model
            or TASKS[self.study.task].default_model
        )

    def model_options(self, run: StudyRun) -> ModelOptions:
        own = self.study.models[run.model]
        return ModelOptions(
            self.architecture(run.model), self.classes, own.pretrained, own.texturize
        )

    def job(self, run: StudyRun) -> SupervisedJob:
        mix = [(self.source(name), w) for name, w in self.study.models[run.model].mix.items()]
        return SupervisedJob(self.study.task, mix, self.model_options(run))

    def run_folder(self, run: StudyRun, *, with_data: bool = False) -> RunFolder:
        kind = self.study.task
        own = self.job(run).describe() if with_data else self.model_options(run).describe(kind)
        return RunFolder(run.path, describe_run(kind, self.training, run.seed) | own)

    def is_trained(self, run: StudyRun) -> bool:
        return self.run_folder(run).finished
