"""Reads and writes a user's file as a whole, with errors that say it was left untouched."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from memory.core import textfiles
from memory.core.errors import AisquareError

MAX_BYTES = 10 * textfiles.MIB


class UserFile:
    """A file that is being edited in memory. `stored` is its content on disk, or None."""

    def __init__(self, path: Path, stored: bytes | None) -> None:
        self.path = path
        self.stored = stored

    @property
    def exists(self) -> bool:
        return self.stored is not None

    def content(self) -> bytes | None:
        """Return what the file should hold, or None if it should not exist."""
        raise NotImplementedError


class ParsedFile(UserFile):
    """A settings file. `data` is its current value, for reading only."""

    data: dict[str, Any]

    def lookup(self, keys: Sequence[str | int]) -> Any:
        """Return the value at `keys`, or None."""
        value: Any = self.data
        for key in keys:
            if isinstance(value, dict):
                value = value.get(key)
            elif isinstance(value, list) and isinstance(key, int) and key < len(value):
                value = value[key]
            else:
                return None
        return value


def read(path: Path) -> bytes | None:
    try:
        return textfiles.read_bytes(path, MAX_BYTES)
    except AisquareError as error:
        if error.code == "file_not_found":
            return None
        raise refusal(path, error.message) from None


def require_unchanged(file: UserFile) -> None:
    if read(file.path) != file.stored:
        problem = "was changed by another program meanwhile. Run the command again."
        raise refusal(file.path, f"{file.path} {problem}", "file_changed")


def write(path: Path, data: bytes | None, mode: int = 0o600, *, sync_new: bool = True) -> None:
    try:
        if data is None:
            path.unlink(missing_ok=True)
        else:
            path.resolve().parent.mkdir(parents=True, exist_ok=True)
            textfiles.write_atomic(path, data, mode, sync_new=sync_new)
    except OSError as error:
        problem = f"cannot be written ({error.strerror}). Make it and its folder writable."
        raise refusal(path, f"{path} {problem}", "write_failed") from None


def move(old: Path, new: Path) -> None:
    try:
        old.replace(new)
    except OSError as error:
        problem = f"cannot be renamed ({error.strerror}). Make its folder writable."
        raise refusal(old, f"{old} {problem}", "write_failed") from None


def decode(data: bytes | None, path: Path) -> textfiles.TextFile:
    """Decode a file that is about to be edited. A missing one is empty."""
    try:
        return textfiles.decode(data or b"", str(path))
    except AisquareError as error:
        raise refusal(path, error.message) from None


def refusal(path: Path, message: str, code: str = "invalid_file") -> AisquareError:
    """Return the error for a file that we will not change."""
    return AisquareError(code, f"{message} The file was left untouched.", str(path))
