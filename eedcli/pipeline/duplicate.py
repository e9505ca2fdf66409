"""A folder that is, or is becoming, a duplicate. All writing into DST goes through here."""

import errno
import os
import shutil
import stat
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from eedcli.data.tree import File
from eedcli.errors import EedError, UsageError, differences, some
from eedcli.files import (
    PART_PREFIX,
    digest,
    file_digest,
    part_file,
    part_tag,
    require_own,
    sync,
    within,
)
from eedcli.pipeline.journal import Entry, Journal, Written
from eedcli.pipeline.manifest import NAME, Manifest, read_manifest


def check(root: Path, wanted: Manifest, *, sharded: bool) -> Manifest | None:
    """Refuse a folder that `wanted` may not be written into. Return its present manifest."""
    require_own(root, NAME, "duplicate", "DST")
    if (found := read_manifest(root)) is None:
        return None
    if bool(found.variants) != bool(wanted.variants):
        has = f"a folder each for {some(found.variants)}" if found.variants else "one duplicate"
        cure = f"name one, as in {root / found.variants[0]}" if found.variants else "ask for one"
        raise UsageError(f"{root} holds {has}. Choose another DST, or {cure}.")
    if changed := differences(found.settings, wanted.settings):
        raise UsageError(
            f"{root} was made with other settings ({changed}). Use those, delete it, or choose "
            "another DST."
        )
    if found.source != wanted.source and found.source_fingerprint != wanted.source_fingerprint:
        raise UsageError(
            f"{root} was made from {found.source}, and {wanted.source} has other files. "
            "Delete it, or choose another DST."
        )
    if sharded and found.selection != wanted.selection:
        raise UsageError(
            f"{root} was begun with other settings of --layout, --images or --keep. "
            "Give every shard the same, or run once without --shard to change them."
        )
    return found


def claim(root: Path, wanted: Manifest, *, sharded: bool) -> None:
    root.mkdir(parents=True, exist_ok=True)
    if check(root, wanted, sharded=sharded) is None:
        wanted.write(root, replace=False)
        sync(root.parent)
    # Of several that start at once, one has won.
    found = check(root, wanted, sharded=sharded)
    assert found is not None
    update = {
        "source_fingerprint": wanted.source_fingerprint,
        "eed": wanted.eed,
        "selection": wanted.selection,
        "variants": list(dict.fromkeys(found.variants + wanted.variants)),
    }
    if not sharded:  # Shards may each read a copy on their own node.
        update["source"] = wanted.source
    if (updated := found.model_copy(update=update)) != found:
        updated.write(root, replace=True)


def remove_parts(root: Path, others: Iterable[str] = ()) -> None:
    """Remove what killed runs left unfinished, but not what belongs to the files of `others`."""
    if parts := [name for name in os.listdir(root) if name.startswith(PART_PREFIX)]:
        spared = set(map(part_tag, others))
        for name in parts:
            if name.rpartition("-")[0] not in spared:
                with suppress(FileNotFoundError):
                    os.unlink(root / name)


class Duplicate:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.real = os.path.realpath(root)
        self.journal = Journal(root)
        self._folders = {""}

    def intact(self, key: str, role: str) -> Entry | None:
        """The entry of a finished file, if its outputs are there and of the right size."""
        entry = self.journal.entries.get(key)
        if entry is None or entry.error or entry.role != role:
            return None
        try:
            sizes = (os.stat(f"{self.real}/{out.key}").st_size == out.size for out in entry.outputs)
            return entry if all(sizes) else None
        except OSError:
            return None

    def is_linked(self, file: File) -> bool:
        own = os.lstat(f"{self.real}/{file.key}")
        if stat.S_ISLNK(own.st_mode):
            return True
        return own.st_nlink > 1 and os.path.samestat(own, os.stat(file.path))

    def make_folder(self, key: str) -> None:
        if key not in self._folders:
            path = f"{self.real}/{key}"
            if not within(real := os.path.realpath(path), self.real):
                raise EedError(f"{self.root / key} leads out of DST, to {real}. Remove the link.")
            os.makedirs(path, exist_ok=True)
            self._folders.add(key)

    def write(self, key: str, data: bytes, owner: str) -> Written:
        def fill(part: str) -> None:
            with open(part, "xb") as file:
                file.write(data)

        self._place(key, owner, fill)
        return Written(key, len(data), digest(data))

    def record(self, entry: Entry) -> None:
        """Stage a finished file, and remove outputs that only its earlier version had."""
        keys = {out.key for out in entry.outputs}
        older = self.journal.entries.get(entry.key, entry)
        outdated = {out.key for out in older.outputs} - keys
        for key in outdated:
            self.make_folder(key.rpartition("/")[0])
            Path(self.real, key).unlink(missing_ok=True)
        self.journal.stage(entry, keys | outdated)

    def carry(self, file: File, link: str) -> Written:
        ways = {"copy": shutil.copyfile, "hard": os.link, "symbolic": os.symlink}
        # A hard link to a relative symbolic link would dangle.
        source = file.path if link == "copy" else os.path.realpath(file.path)
        try:
            self._place(file.key, file.key, lambda part: ways[link](source, part))  # type: ignore[operator]
        except OSError as error:
            if link != "copy" and error.errno in (errno.EXDEV, errno.EPERM, errno.ENOTSUP):
                raise EedError(
                    f"Cannot make a {link} link to {file.path} in {self.root}: "
                    f"{error.strerror}. Use --link copy."
                ) from None
            raise
        path = f"{self.real}/{file.key}"
        return Written(file.key, os.stat(path).st_size, file_digest(path))

    def _place(self, key: str, owner: str, fill: Callable[[str], object]) -> None:
        self.make_folder(key.rpartition("/")[0])
        path = f"{self.real}/{key}"
        # A line of an earlier run, or of an identical command, may vouch for this name already.
        is_vouched_for = owner in self.journal.entries or os.path.lexists(path)
        for attempts_left in (2, 1, 0):
            with part_file(self.real, owner) as part:
                fill(part)
                if is_vouched_for:
                    sync(part)
                try:
                    os.replace(part, path)
                    return
                except FileNotFoundError:  # An identical command has tidied the part away.
                    if not attempts_left:
                        raise
