"""Collects one command's edits to a user's files, to show as a diff or to save all or none."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from aisquare_site.agents.adapters.editors import userfile
from aisquare_site.agents.adapters.editors.jsonfile import JsonFile, Keys
from aisquare_site.agents.adapters.editors.tomlfile import TomlFile
from memory.core import textfiles
from memory.core.errors import AisquareError
from memory.core.redaction import redact

SettingsFile = JsonFile | TomlFile
File = TypeVar("File", bound=userfile.UserFile)


class OwnFile(userfile.UserFile):
    """A file that holds nothing but what we wrote."""

    def __init__(self, path: Path, stored: bytes | None) -> None:
        super().__init__(path, stored)
        self.wanted = stored

    def content(self) -> bytes | None:
        return self.wanted


class Script(OwnFile):
    """A file of ours that is made executable if it is new."""


class FileChanges:
    """The pending edits to several files.

    `memo` is stored between `connect` and `disconnect`, so that the edits can be undone exactly. It
    records which files and keys existed, and never a value, since settings hold secrets.
    """

    def __init__(
        self, memo: dict[str, Any] | None = None, *, shared: bool = False, sync_new: bool = True
    ) -> None:
        self.memo = {} if memo is None else memo
        self.warnings: list[str] = []
        # Lines for the user to read after the command's own.
        self.notes: list[str] = []
        self._new_mode = 0o666 if shared else 0o600
        self._sync_new = sync_new
        self._files: dict[str, userfile.UserFile] = {}
        self._emptied: set[Path] = set()
        self._moves: dict[Path, Path] = {}

    def json(self, path: Path, *, comments: bool = False) -> JsonFile:
        return self._open(path, lambda: JsonFile.load(path, comments=comments))

    def toml(self, path: Path) -> TomlFile:
        return self._open(path, lambda: TomlFile.load(path))

    def put(self, file: SettingsFile, keys: Keys, value: Any) -> None:
        """Set a member of ours. An object is merged, so what the user added to it stays."""
        self._note_found(file, keys[:-1])
        if isinstance(value, dict) and isinstance(file.lookup(keys), dict):
            for key, member in value.items():
                self.put(file, [*keys, key], member)
        else:
            file.set(keys, value)

    def append(self, file: JsonFile, keys: Keys, value: Any) -> None:
        self._note_found(file, keys)
        file.append(keys, value)

    def take(self, file: SettingsFile, keys: Keys) -> None:
        """Remove something of ours, then whatever that leaves empty and the user did not have."""
        file.remove(keys)
        for depth in range(len(keys) - 1, 0, -1):
            if file.lookup(keys[:depth]) or self._has("found", file, keys[:depth]):
                break
            file.remove(keys[:depth])
        self._emptied.add(file.path)

    def need(self, file: SettingsFile, key: str, value: Any) -> None:
        """Add a top-level member that the format demands, such as a version, if it is missing."""
        if key not in file.data:
            self.put(file, [key], value)
            self._note("needed", file, [key])

    def release(self, file: SettingsFile, key: str) -> None:
        """Undo `need`, unless the user has since put something of their own in a file we made."""
        is_theirs = self._has("found", file, [])
        if self._has("needed", file, [key]) if is_theirs else list(file.data) == [key]:
            self.take(file, [key])

    def own(self, path: Path, text: str, mark: str) -> None:
        """Write a whole file. One that is there must hold `mark`, or it is the user's."""
        file = self._open(path, lambda: OwnFile(path, userfile.read(path)))
        old = textfiles.decode_lossy(file.stored or b"")
        if old.strip() and mark not in old:
            raise userfile.refusal(path, f"{path} was not written by aisquare. Move it away.")
        if old != text:
            file.wanted = text.encode()

    def disown(self, path: Path, mark: str) -> None:
        """Delete a file that `own` wrote, or empty it if it is a link."""
        file = self._open(path, lambda: OwnFile(path, userfile.read(path)))
        if mark.encode() in (file.stored or b""):
            file.wanted = b"" if path.is_symlink() else None

    def replace(self, path: Path, stored: bytes | None, wanted: bytes | None) -> None:
        """Give a file that was read as `stored` new content, or with None remove it."""
        self._open(path, lambda: OwnFile(path, stored)).wanted = wanted

    def script(self, path: Path, content: bytes | None) -> None:
        stored = None if path in self._moves else userfile.read(path)
        self._open(path, lambda: Script(path, stored)).wanted = content

    def move(self, old: Path, new: Path) -> None:
        """Rename a file or a link, over whatever is at `new`. It happens before any write."""
        self._moves[old] = new

    def changed(self) -> list[Path]:
        return [*self._moves.values(), *(file.path for file, _ in self._pending())]

    def diff(self) -> str:
        """Return a diff for people to read. Secrets are redacted, so `patch` may not apply it."""
        lines = [f"rename {old} => {new}" for old, new in self._moves.items()]
        for file, new in self._pending():
            sides = (file.stored, new)
            before, after = (textfiles.decode_lossy(side or b"").splitlines() for side in sides)
            old_name, new_name = (os.devnull if s is None else str(file.path) for s in sides)
            lines += difflib.unified_diff(before, after, old_name, new_name, n=2, lineterm="")
        return redact("\n".join(lines))

    def save(self, advance: Callable[[int], None] = lambda _: None) -> None:
        """Write every change. If one fails, restore the files that were already written."""
        with ExitStack() as undo:
            for old, new in self._moves.items():
                userfile.move(old, new)
                undo.callback(userfile.move, new, old)
            self._write(advance)
            undo.pop_all()

    def _write(self, advance: Callable[[int], None]) -> None:
        pending = list(self._pending())
        for file, _ in pending:
            userfile.require_unchanged(file)
        folders = {file.path.parent for file, _ in pending}
        made = {str(p) for one in folders for p in (one, *one.parents) if not os.path.lexists(p)}
        written = []
        try:
            for file, new in pending:
                mode = 0o777 if type(file) is Script else self._new_mode
                userfile.write(file.path, new, mode, sync_new=self._sync_new)
                written.append(file)
                advance(1)
        except BaseException:
            for file in written:
                with suppress(AisquareError):
                    userfile.write(file.path, file.stored, self._new_mode)
            _remove_if_empty(made)
            raise
        noted = {path for path, *_ in self.memo.get("made", [])}
        for file, _ in pending:
            if not file.exists and str(file.path) not in noted:
                self.memo.setdefault("made", []).append([str(file.path)])
        self.memo["folders"] = sorted(made.union(self.memo.get("folders", [])))
        if any(new is None for _, new in pending):
            _remove_if_empty(set(self.memo["folders"]))

    def _open(self, path: Path, load: Callable[[], File]) -> File:
        real = os.path.realpath(path)
        if real not in self._files:
            self._files[real] = load()
        return self._files[real]  # type: ignore[return-value]

    def _pending(self) -> Iterator[tuple[userfile.UserFile, bytes | None]]:
        for file in self._files.values():
            if (new := self._final(file)) != file.stored:
                yield file, new

    def _final(self, file: userfile.UserFile) -> bytes | None:
        if not isinstance(file, SettingsFile) or file.data or file.path not in self._emptied:
            return file.content()
        bare = file.content_without_root() if isinstance(file, JsonFile) else file.content()
        if not (bare or self._has("found", file, []) or file.path.is_symlink()):
            return None
        return bare if self._has("blank", file, []) else file.content()

    def _note_found(self, file: SettingsFile, keys: Keys) -> None:
        """Note the file, and the empty container on the way to `keys`, as the user's own."""
        if file.exists and not self._has("made", file, []):
            self._note("found", file, [])
            if isinstance(file, JsonFile) and file.was_blank:
                self._note("blank", file, [])
        for depth in range(1, len(keys) + 1):
            if file.lookup(keys[:depth]) in ({}, []):
                self._note("found", file, keys[:depth])

    def _note(self, kind: str, file: userfile.UserFile, keys: Keys) -> None:
        if not self._has(kind, file, keys):
            self.memo.setdefault(kind, []).append([str(file.path), *keys])

    def _has(self, kind: str, file: userfile.UserFile, keys: Keys) -> bool:
        return [str(file.path), *keys] in self.memo.get(kind, [])


def _remove_if_empty(folders: set[str]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
