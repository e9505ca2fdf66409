"""What a study file says."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from eedcli import presets
from eedcli.data.discovery.description import Description
from eedcli.data.discovery.selection import Selection, layout_given
from eedcli.errors import UsageError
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
    command: Literal["diffuse", "texturize", "stylize", "shuffle", "crop-classes"]
    preset: str | None = None
    settings: dict[str, Any] = {}
    styles: str | None = None
    only: str | None = None
    """A folder of the source, such as `val`, where the rest is not needed."""


class Model(_Part):
    data: str | Annotated[dict[str, Annotated[Number, Field(gt=0)]], Field(min_length=1)]
    model: str | None = None
    pretrained: bool = False
    texturize: Number = 0
    x: Number | None = None
    """Its place on the axis that `x_label` names."""

    @property
    def mix(self) -> dict[str, float]:
        return {self.data: 1} if isinstance(self.data, str) else self.data


class Evaluation(_Part):
    data: list[str] = Field(min_length=1)
    fgsm: tuple[Annotated[Number, Field(ge=0, le=255)], ...] = ()
    fgsm_data: list[str] | None = None
    segments: bool = False
    differences: list[tuple[tuple[str, str], tuple[str, str]]] = []


class Study(_Part):
    version: Literal[1] = 1
    description: str = ""
    task: Literal["classify", "segment", "detect"]
    datasets: dict[str, Original] = Field(min_length=1)
    duplicates: dict[str, Derived] = {}
    classes: str | None = None
    model: str | None = None
    preset: str | None = None
    training: dict[str, Any] = {}
    seeds: list[Annotated[int, Field(ge=0)]] = Field([0, 1, 2], min_length=1)
    models: dict[str, Model] = Field(min_length=1)
    x_label: str | None = None
    evaluate: Evaluation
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


def slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.lower()).strip("-.") or "unnamed"


def load_study(name: str) -> Study:
    path, values = presets.read_named(name, "studies", f"{name} is neither a file nor a study:")
    try:
        study = Study.model_validate(values)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = "".join(f"{key}: " for key in error["loc"])
        raise UsageError(f"{path}: {place}{error['msg'].removeprefix('Value error, ')}.") from None

    def beside(name: str | None) -> str | None:
        return (
            str((path.parent / name).resolve()) if name and (path.parent / name).is_file() else name
        )

    study.preset, study.classes = beside(study.preset), beside(study.classes)
    for derived in study.duplicates.values():
        derived.preset = beside(derived.preset)
    for original in study.datasets.values():
        if isinstance(original.layout, str):
            original.layout = layout_given(beside(original.layout))
    return study
