"""What the user says about a dataset, with the flags that every command takes."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from fnmatch import translate
from glob import escape
from pathlib import Path
from typing import Any

from eedcli.data.discovery.description import Description, read_description
from eedcli.data.discovery.layouts import layout_names
from eedcli.data.tree import File
from eedcli.errors import UsageError


@dataclass(frozen=True)
class Selection:
    """A duplicate's manifest holds it, so the description is here by its content."""

    layout: str | None = None
    images: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    description: dict[str, Any] | None = None

    @staticmethod
    def of(
        layout: str | Description | None, images: Iterable[str] = (), keep: Iterable[str] = ()
    ) -> "Selection":
        given = layout if isinstance(layout, Description) else layout_given(layout)
        said = given.said() if isinstance(given, Description) else {"layout": given}
        if (name := said.pop("layout", None)) is not None and name not in layout_names():
            raise UsageError(
                f"The description's layout should be one of {', '.join(layout_names())}."
            )
        return Selection(name, tuple(sorted(images)), tuple(sorted(keep)), said or None)

    @property
    def described(self) -> Description:
        return Description.model_validate(self.description or {})


def layout_given(text: str | None) -> str | Description | None:
    """A layout's name, or the description in the file of that name."""
    if text is None or text.lower() in layout_names():
        return text and text.lower()
    if not Path(text).exists() or Path(text).is_dir():
        raise UsageError(f"--layout {text}: give a file, or one of {', '.join(layout_names())}.")
    return read_description(Path(text))


def matcher(flag: str, globs: Sequence[str], files: Sequence[File]) -> Callable[[str], object]:
    """As in .gitignore, a glob matches at any depth, and a folder stands for all below it."""
    patterns = []
    for glob in globs:
        bare = glob.removeprefix(f"{files[0].root}/" if files else "").removeprefix("./").strip("/")
        anywhere = "" if glob.startswith(("/", "./")) else "*/"
        forms = {bare, bare.replace("**/", ""), escape(bare)}
        wholes = (f"{a}{form}{z}" for form in forms for a in {"", anywhere} for z in ("", "/*"))
        patterns.append(re.compile("|".join(map(translate, wholes))))
        if not any(patterns[-1].match(file.key) for file in files):
            raise UsageError(
                f"{flag} {shlex.quote(glob)} matches nothing. Globs start within the dataset."
            )
    return lambda key: any(pattern.match(key) for pattern in patterns)
