"""What a description file says. A named layout says the same things."""

import re
from pathlib import Path
from typing import Annotated, Any, Literal

import pydantic
import yaml
from pydantic import AfterValidator, BeforeValidator

from eedcli import presets
from eedcli.data.discovery.patterns import compiled
from eedcli.errors import UsageError
from eedcli.files import check_version

MAX_WILDCARDS = 12


def _listed(value: Any) -> Any:
    if isinstance(value, dict):
        raise ValueError("should be in quotes, since it begins with a brace")
    return value if isinstance(value, list | tuple) else [value]


def _pattern(text: str) -> str:
    text = text.replace("\\", "/")
    if text.startswith(("/", "../")):
        raise ValueError(f"{text} should start below the dataset's folder")
    if len(re.findall(r"\*+|\{\w+\}", text)) > MAX_WILDCARDS:
        raise ValueError(f"a pattern may have at most {MAX_WILDCARDS} wildcards and fields")
    try:
        compiled(text)
    except re.error as error:
        raise ValueError(f"{text} is no pattern: {error.msg}") from None
    return text


Patterns = Annotated[tuple[Annotated[str, AfterValidator(_pattern)], ...], BeforeValidator(_listed)]
BoxFormat = Literal["coco", "voc", "yolo", "kitti", "vkitti2", "labelme", "csv"]


class Description(pydantic.BaseModel):
    """What is left out is worked out from the dataset."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    version: Literal[1] = 1
    layout: str | None = None
    """A named layout to start from."""
    photographs: Patterns = ()
    keep: Patterns = ()
    """Images that are carried over though `photographs` matches them."""
    masks: Patterns = ()
    """For a photograph that several match, the earlier pattern counts."""
    merge_masks: bool = False
    instances: Patterns = ()
    boxes: Patterns = ()
    box_format: BoxFormat | None = None
    table: Patterns = ()
    """Of photographs and their classes."""
    columns: dict[Literal["file", "class", "split"], str] = {}
    classes: dict[str, str] | list[str] | str | None = None
    """Names by value or colour, names in order, or a class file."""
    void: Annotated[tuple[str, ...], BeforeValidator(_listed)] | None = None
    splits: dict[str, Patterns] = {}
    """Each split's lists, or its photographs."""

    @pydantic.field_validator("classes", mode="before")
    @classmethod
    def _names(cls, classes: Any) -> Any:
        names = classes.values() if isinstance(classes, dict) else classes
        if isinstance(classes, dict | list) and not all(type(n) in (str, int) for n in names):
            raise ValueError("should be names, with quotes around such as 'no' or '#ff0000'")
        return classes

    def said(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)

    def to_yaml(self) -> str:
        values = {"version": self.version} | {
            key: value[0] if key != "classes" and type(value) is list and len(value) == 1 else value
            for key, value in self.said().items()
        }
        if isinstance(self.classes, dict):
            values["classes"] = {int(k) if k.isdecimal() else k: v for k, v in self.classes.items()}
        return yaml.safe_dump(values, sort_keys=False, allow_unicode=True, width=100)


def read_description(path: Path) -> Description:
    values = presets.read(path)
    check_version(values, path)
    try:
        return Description.model_validate({k: v for k, v in values.items() if k != "version"})
    except pydantic.ValidationError as invalid:
        error = invalid.errors()[0]
        key, problem = error["loc"][0], error["msg"].removeprefix("Value error, ")
        if error["type"] in ("extra_forbidden", "invalid_key"):
            problem = f"unknown key; the keys are {', '.join(Description.model_fields)}"
        raise UsageError(f"{path}: {key}: {problem}.") from None


def line(key: str, value: Any) -> str:
    text = yaml.safe_dump({key: value}, allow_unicode=True, width=10_000)
    return text.strip().replace("\n", "\n  ")
