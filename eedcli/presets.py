"""Settings from a shipped preset or a user's YAML file, with overrides on top."""

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import yaml
from pydantic import ValidationError

from eedcli.errors import UsageError, cause_of
from eedcli.files import StrPath, check_version
from eedcli.settings import Diffusion, Settings

MAX_BYTES = 65_536
MAX_NESTING = 8

_PACKAGE = Path(__file__).parent
# A wheel carries the folder inside the package; a checkout has it at the top.
FOLDER = _PACKAGE / "_presets" if (_PACKAGE / "_presets").is_dir() else _PACKAGE.parent / "presets"

S = TypeVar("S", bound=Settings)


@cache
def shipped(subfolder: str = "") -> dict[str, Path]:
    return {path.stem: path for path in sorted((FOLDER / subfolder).glob("*.yaml"))}


def locate(preset: StrPath) -> Path:
    if isinstance(preset, str) and (path := shipped().get(preset.lower().removeprefix("p_"))):
        return path
    if not os.path.exists(preset):
        raise UsageError(
            f"{preset} is neither a preset ({', '.join(shipped())}) nor a file. See `eed presets`."
        )
    return Path(preset)


def command_of(preset: StrPath) -> str:
    return str(read(locate(preset)).get("command", Diffusion.command))


def load(
    kind: type[S], preset: StrPath | None = None, base: str | None = None, /, **overrides: Any
) -> S:
    """`base` or the default preset, then `preset`, then the arguments that are not None."""
    base = base or kind.default_preset
    preset = base if preset is None else preset
    values = kind.merged(read(locate(base)), read(locate(preset)))
    values.pop("description", None)
    check_version(values, preset)
    del values["version"]
    if (command := values.pop("command")) != kind.command:
        raise UsageError(f"{preset} is a preset for `eed {command}`, not `eed {kind.command}`.")
    overrides = {key: value for key, value in overrides.items() if value is not None}
    try:
        return kind.model_validate(kind.merged(values, overrides))
    except ValidationError as invalid:
        error = invalid.errors()[0]
        key = str(error["loc"][0])
        if error["type"] in ("extra_forbidden", "invalid_key"):
            problem = f"unknown key {key!r}; the keys are {', '.join(kind.model_fields)}"
        else:
            rule = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
            problem = f"{key} is {error['input']!r:.60}, but {rule}"
        raise UsageError(f"{problem}." if key in overrides else f"{preset}: {problem}.") from None


def read_named(name: str, subfolder: str, unknown: str) -> tuple[Path, dict[str, Any]]:
    """A shipped class set or study, or the user's file. `unknown` is the error for neither."""
    path = shipped(subfolder).get(name, Path(name))
    if not os.path.exists(path):
        raise UsageError(f"{unknown} {', '.join(shipped(subfolder))}.")
    values = read(path)
    check_version(values, path)
    return path, values


def read(path: Path) -> dict[str, Any]:
    try:
        with path.open("rb") as file:
            return _parse(file.read(MAX_BYTES + 1))
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(f"{path}{line}: not valid YAML: {error.problem}.") from None
    except yaml.YAMLError:
        raise UsageError(f"{path}: not text in UTF-8. Save the preset as UTF-8.") from None
    except (OSError, ValueError) as error:
        raise UsageError(f"{path}: {cause_of(error)}.") from None


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        mapping = super().construct_mapping(node, deep)
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise ValueError(f"line {key.start_mark.line + 1} repeats the key {key.value!r}")
            seen.add(key.value)
        return mapping


# YAML 1.1 reads 010 as eight and 1:15 as seventy-five.
_Loader.add_constructor(
    "tag:yaml.org,2002:int",
    lambda _, node: int(node.value) if node.value.isdecimal() else node.value,
)


def shallow_events(text: str | bytes, most_levels: int, too_deep: str) -> Iterator[yaml.Event]:
    """Parsed without recursion, so that deep nesting is refused before the loader meets it."""
    depth = 0
    for event in yaml.parse(text):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > most_levels:
            raise ValueError(too_deep)
        yield event


@cache
def _parse(text: bytes) -> dict[str, Any]:
    if len(text) > MAX_BYTES:
        raise ValueError(f"a preset may have at most {MAX_BYTES:,} bytes")
    too_deep = f"a preset may nest at most {MAX_NESTING} levels deep"
    for event in shallow_events(text, MAX_NESTING, too_deep):
        # Aliases multiply without bound, and tags fail in ways of their own.
        if isinstance(event, yaml.AliasEvent) or getattr(event, "tag", None):
            raise ValueError("a preset may not use YAML aliases or tags; write the values out")
    values = yaml.load(text, _Loader)
    if not isinstance(values, dict):
        raise ValueError("a preset is a list of `key: value` lines; `eed presets mild` prints one")
    return values
