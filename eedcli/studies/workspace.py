"""A study in its folder: `duplicates/`, `runs/`, `scores/` and `reports/`.

Several studies may share one folder, and with it the duplicates and runs that they have in common.
"""

import json
import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from eedcli import presets, settings
from eedcli.data.discovery.selection import Selection
from eedcli.data.labels.classes import ClassSet, chosen_classes
from eedcli.data.weights import NAME as WEIGHTS
from eedcli.errors import UsageError, some
from eedcli.files import check_outside, has_content, write_whole
from eedcli.learning.labelled import FOR_TRAINING, Labelled, Reading, Source
from eedcli.learning.supervised import Recipe, SupervisedCourse
from eedcli.learning.tasks import TASKS
from eedcli.operations.crop_classes import CropClasses
from eedcli.operations.diffuse import Diffuse
from eedcli.operations.shuffle import Shuffle
from eedcli.operations.stylize import Stylize
from eedcli.operations.texturize import Texturize
from eedcli.run.manifest import read_manifest
from eedcli.run.operation import Operation
from eedcli.run.verify import unfinished
from eedcli.studies.study import SAME, Derived, Study, slug

FORMAT_VERSION = 1
_RECORDS = "studies"
_SETTINGS: dict[str, type[settings.Settings]] = {
    kind.command: kind for kind in settings.Settings.__subclasses__()
}


@dataclass(frozen=True)
class Run:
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
        self._sources: dict[str, Source] = {}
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
                data = Labelled(self.source(name), self.study.task, FOR_TRAINING)
                data.keep_only(self.classes or ClassSet.of(data.own_classes))

    def _settings(self, derived: Derived) -> settings.Settings:
        return presets.load(_SETTINGS[derived.command], derived.preset, **derived.settings)

    def _parts(self, name: str) -> tuple[str, str]:
        """The dataset or duplicate, and its step count, as in `mild/5792`."""
        if name in self.study.datasets:
            return name, ""
        base, _, steps = (name, "", "") if name in self.study.duplicates else name.rpartition("/")
        derived = self.study.duplicates.get(base)
        counts = list(map(str, getattr(self._settings(derived), "steps", ()))) if derived else []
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

    def reading(self, name: str) -> Reading:
        if derived := self.parent(name):  # A duplicate's records say the rest.
            source = self.reading(derived.source)
            return Reading(Selection(source.selection.layout), skip_bad=source.skip_bad)
        original = self.study.datasets[name]
        return Reading(original.selection, original.white_level, skip_bad=original.skip_bad)

    def source(self, name: str) -> Source:
        if name not in self._sources:
            self._sources[name] = Source(self.path(name), self.reading(name), name)
        return self._sources[name]

    def job(self, duplicate: str) -> tuple[Operation, Path, Reading]:
        """What makes a duplicate, and from where."""
        derived = self.study.duplicates[duplicate]
        operation: Operation
        match chosen := self._settings(derived):
            case settings.Diffusion():
                operation = Diffuse(chosen, always_in_folders=True)
            case settings.Texturizing():
                operation = Texturize(chosen)
            case settings.Stylizing():
                operation = Stylize(chosen, self.path(derived.styles) if derived.styles else None)
            case settings.Shuffling():
                operation = Shuffle(chosen)
            case _:
                assert isinstance(chosen, settings.Cropping)
                operation = CropClasses(chosen)
        source = self.path(derived.source)
        if derived.only and (source / derived.only).is_dir():
            source /= derived.only
        return operation, source, self.reading(derived.source)

    def is_made(self, duplicate: str) -> bool:
        counts = getattr(self._settings(self.study.duplicates[duplicate]), "steps", ("",))
        folders = [self.folder(duplicate) / str(steps) for steps in counts]
        return all(read_manifest(folder) and not unfinished(folder) for folder in folders)

    def runs(self) -> list[Run]:
        """Seed by seed, so that a study cut short has every model once."""
        return [
            Run(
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

    def course(self, run: Run) -> SupervisedCourse:
        model = self.study.models[run.model]
        recipe = Recipe(
            self.architecture(run.model), self.classes, model.pretrained, model.texturize
        )
        mix = [(self.source(name), weight) for name, weight in model.mix.items()]
        return SupervisedCourse(self.study.task, mix, recipe)

    def save(self) -> None:
        if self.root.is_file() or (has_content(self.root) and not is_workspace(self.root)):
            raise UsageError(f"{self.root} is not empty and holds no study. Choose another --out.")
        record = {"version": FORMAT_VERSION, "data": self.paths}
        record["study"] = self.study.model_dump(by_alias=True)
        (self.root / _RECORDS).mkdir(parents=True, exist_ok=True)
        write_whole(
            self.root / _RECORDS / f"{self.name}.json", json.dumps(record, indent=2).encode()
        )


def is_workspace(root: Path) -> bool:
    return (root / _RECORDS).is_dir()


def saved_paths(root: Path) -> dict[str, str]:
    return {name: path for space in open_workspaces(root) for name, path in space.paths.items()}


def open_workspaces(root: Path) -> Iterator[Workspace]:
    for path in sorted(root.glob(f"{_RECORDS}/*.json")):
        try:
            record = json.loads(path.read_bytes())
            if record["version"] != FORMAT_VERSION:
                raise UsageError(f"{path} was made by a newer eed. Upgrade eed.")
            study, paths = Study.model_validate(record["study"]), dict(record["data"])
        except UsageError:
            raise
        except (ValueError, KeyError, TypeError):
            raise UsageError(
                f"{path} is damaged. Delete it and run `eed train study` again."
            ) from None
        yield Workspace(path.stem, study, root, paths)
