"""The patterns of a description, such as `{split}/images/{id}_*.tif`."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from eedcli.data.discovery.names import split_named
from eedcli.data.tree import File

_TOKEN = re.compile(r"\*\*/|\*\*$|\*+|\?|\{\w+\}|\{[^{}]*,[^{}]*\}|\[!?\]?[^\]]*\]|.", re.DOTALL)

Fields = dict[str, str]


@cache
def compiled(pattern: str) -> re.Pattern[str]:
    seen: set[str] = set()

    def translate(token: str) -> str:
        if token.startswith("**") and token in ("**/", "**"):
            return "(?:[^/]+/)*?" if token == "**/" else ".*"
        if token[0] in "*?":
            return "[^/]*?" if token[0] == "*" else "[^/]"
        if len(token) == 1:
            return re.escape(token)
        if token[0] == "[":
            members = re.sub(r"([\\\[\]^&~|])", r"\\\1", token[1:-1].removeprefix("!"))
            return f"[{'^/' * token.startswith('[!')}{members}]"
        if "," in token:
            return f"(?:{'|'.join(map(whole, token[1:-1].split(',')))})"
        name, again = token[1:-1], token[1:-1] in seen
        seen.add(name)
        return f"(?P={name})" if again else f"(?P<{name}>[^/]+)"

    def whole(text: str) -> str:
        return "".join(map(translate, _TOKEN.findall(text)))

    # Suffixes come in either case, and a folder stands for all below it.
    stem, dot, suffix = re.split(r"(\.)(\w+)$|$", pattern.removeprefix("./").rstrip("/"))[:3]
    return re.compile(whole(stem) + (rf"\.(?i:{suffix})" if dot else "") + "(?:/.*)?", re.DOTALL)


def match(patterns: Sequence[str], key: str) -> Fields | None:
    """The fields of the first pattern that fits."""
    for pattern in patterns:
        if found := compiled(pattern).fullmatch(key):
            return found.groupdict()
    return None


def matching(patterns: Sequence[str], files: Iterable[File]) -> Iterator[File]:
    return (file for file in files if match(patterns, file.key) is not None)


def literal(text: str) -> str:
    return re.sub(r"[*?\[{]", r"[\g<0>]", text)


def summarised(patterns: Iterable[str], *, most: int = 3) -> list[str]:
    """Fewer patterns for the same files: one for all splits, and one for many siblings."""
    paths = [tuple(pattern.split("/")) for pattern in patterns]
    for depth in reversed(range(max(map(len, paths), default=0))):
        siblings: dict[object, dict[str, None]] = defaultdict(dict)
        for path in (path for path in paths if depth < len(path)):
            siblings[path[:depth], path[depth + 1 :]][path[depth]] = None
        for index, path in enumerate(paths):
            names = siblings.get((path[:depth], path[depth + 1 :]), {})
            is_last = depth == len(path) - 1
            if len(names) > most:
                one = "*" + "".join(re.findall(r"\.\w+$", path[depth])) * is_last
            elif len(names) > 1 and all(split_named(n) and n.isidentifier() for n in names):
                one = f"{{{','.join(names)}}}"
            else:
                continue
            paths[index] = (*path[:depth], one, *path[depth + 1 :])
    return list(dict.fromkeys("/".join(path) for path in paths))
