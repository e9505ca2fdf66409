"""What a study file says."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from eedcli import presets
from eedcli.data.discovery.description import Description
from eedcli.data.discovery.layouts import CARLA_VERSIONS
from eedcli.data.discovery.selection import Selection, layout_given
from eedcli.errors import UsageError
from eedcli.learning.tasks import TASKS
from eedcli.operations import OPERATIONS, operation_named
from eedcli.settings import Number

SAME = "same"
"""Among the datasets to evaluate on: each model's own training data."""


Globs = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class _Part(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True)


class Original(_Part):
    help: str = ""
    layout: str | Description | None = None
    """A name, a description file, or what such a file would hold."""
    images: Globs = ()
    keep: Globs = ()
    white_level: Annotated[int, Field(ge=1, le=65_535)] | None = None
    skip_bad: bool = False

    @property
    def selection(self) -> Selection:
        return Selection.of(self.layout, self.images, self.keep)


class Derived(_Part):
    source: str = Field(alias="from")
    command: Literal[*OPERATIONS]  # type: ignore[valid-type]
    preset: str | None = None
    settings: dict[str, Any] = {}
    styles: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 0
    format: Literal["same", "png"] = "same"
    link: Literal["copy", "hard", "symbolic"] = "copy"
    only: str | None = None
    """A folder of the source, such as `val`, where the rest is not needed."""


class ModelEntry(_Part):
    data: str | Annotated[dict[str, Annotated[Number, Field(gt=0)]], Field(min_length=1)]
    model: str | None = None
    pretrained: bool = False
    texturize: Number = 0
    x: Number | None = None
    """Its place on the axis that `x_label` names."""

    @property
    def mix(self) -> dict[str, float]:
        return {self.data: 1} if isinstance(self.data, str) else self.data


class EvaluationEntry(_Part):
    data: list[str] = Field(min_length=1)
    fgsm: tuple[Annotated[Number, Field(ge=0, le=255)], ...] = ()
    fgsm_data: list[str] | None = None
    segments: bool = False
    differences: list[tuple[tuple[str, str], tuple[str, str]]] = []


class Study(_Part):
    version: Literal[1] = 1
    description: str = ""
    task: Literal[*TASKS]  # type: ignore[valid-type]
    datasets: dict[str, Original] = Field(min_length=1)
    duplicates: dict[str, Derived] = {}
    classes: str | None = None
    model: str | None = None
    preset: str | None = None
    training: dict[str, Any] = {}
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0, 1, 2], min_length=1)
    models: dict[str, ModelEntry] = Field(min_length=1)
    x_label: str | None = None
    evaluate: EvaluationEntry
    published: dict[str, dict[str, dict[str, Number]]] = {}

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        def check(name: str, known: list[str]) -> None:
            if name not in known and name.rpartition("/")[0] not in known:
                raise ValueError(f"{name!r} is none of {', '.join(known)}")

        known = list(self.datasets)
        for name, derived in self.duplicates.items():
            check(derived.source, known)
            if derived.styles:
                check(derived.styles, known)
            known.append(name)
        for name in (name for model in self.models.values() for name in model.mix):
            check(name, known)
        for name in self.evaluate.data:
            check(name, [*known, SAME])
        for model, data in (pair for pairs in self.evaluate.differences for pair in pairs):
            if model not in self.models or data not in self.evaluate.data:
                raise ValueError(f"the difference with {model!r} on {data!r} is not evaluated")
        for names in (known, list(self.models), list(map(str, self.seeds))):
            if len(set(map(slug, names))) < len(names):
                raise ValueError(f"some of {', '.join(names)} would share a folder")
        return self

    def as_smoke(self) -> Self:
        plain = {"model": None, "pretrained": False}
        models = {name: model.model_copy(update=plain) for name, model in self.models.items()}
        small = {"seeds": self.seeds[:1], "preset": "smoke", "training": {}, "model": "mini"}
        return self.model_copy(update=small | {"models": models})

    @property
    def is_smoke(self) -> bool:
        return self.preset == "smoke"

    def tell(self, key: str, text: str) -> None:
        """Take a flag for the dataset that it names, as in `gta5=extra`, or for the only one."""
        name, _, value = text.partition("=")
        names, flag = [name], f"--{key.replace('_', '-')}"
        if name not in self.datasets or not value:
            names, value = list(self.datasets), text
            if text.lower() in CARLA_VERSIONS:
                names = [name for name in names if self.datasets[name].layout == "carla"]
                names = names or [n for n in self.datasets if self.datasets[n].layout is None]
            elif len(names) > 1:
                raise UsageError(f"{flag}: name its dataset, as in {flag} {names[0]}={text}.")
        for name in names:
            own, new = dict(self.datasets[name]), layout_given(value) if key == "layout" else value
            own[key] = (*own[key], new) if isinstance(own[key], tuple) else new
            try:
                self.datasets[name] = Original.model_validate(own)
            except ValidationError as invalid:
                raise UsageError(f"{flag} {text}: {invalid.errors()[0]['msg']}.") from None


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-.") or "unnamed"


def load_study(name: str, said: Mapping[str, Sequence[str]] | None = None) -> Study:
    """`said` are the values of the flags that say how to read its datasets."""
    path, values = presets.read_named(name, "studies", f"{name} is neither a file nor a study:")
    try:
        study = Study.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = "".join(f"{key}: " for key in error["loc"])
        raise UsageError(f"{path}: {place}{error['msg'].removeprefix('Value error, ')}.") from None

    def beside(name: str | None, is_kind: Callable[[Path], bool] = Path.is_file) -> str | None:
        is_there = name and is_kind(path.parent / name)
        return str((path.parent / str(name)).resolve()) if is_there else name

    study.preset, study.classes = beside(study.preset), beside(study.classes)
    for derived in study.duplicates.values():
        derived.preset = beside(derived.preset)
        for key, _, flag in operation_named(derived.command).settings_type.flags():
            if flag.is_path and isinstance(derived.settings.get(key), str):
                derived.settings[key] = beside(derived.settings[key], Path.exists)
    for original in study.datasets.values():
        if isinstance(original.layout, str):
            original.layout = layout_given(beside(original.layout))
    for key, texts in (said or {}).items():
        for text in texts:
            study.tell(key, text)
    return study
