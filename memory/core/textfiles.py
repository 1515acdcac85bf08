"""Reads text files, and writes files atomically.

Text is UTF-8, unless a byte order mark says that it is UTF-16. Nothing is guessed: the same bytes
are valid in many legacy code pages, and detectors misread short texts.
"""

from __future__ import annotations

import contextlib
import errno
import io
import os
import stat
import time
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import IO, BinaryIO, TextIO

import webencodings

from memory.core.errors import AisquareError

MIB = 1024 * 1024
MAX_BYTES = 64 * MIB


@dataclass(frozen=True)
class TextFile:
    """A decoded file, and what it takes to write it back the way it came."""

    # Without the byte order mark, but with the file's own line ends.
    verbatim: str
    encoding: str
    bom: bytes

    @property
    def text(self) -> str:
        """Return the content with Unix line ends."""
        return _with_line_feeds(self.verbatim)

    @cached_property
    def newline(self) -> str:
        """Return the file's commonest line end."""
        count, pairs = self.verbatim.count, self.verbatim.count("\r\n")
        counts = {"\n": count("\n") - pairs, "\r\n": pairs, "\r": count("\r") - pairs}
        return max(counts, key=counts.__getitem__)

    def encode(self, text: str) -> bytes:
        """Return `text` in this file's encoding, with its mark and its commonest line end."""
        return self.encode_verbatim(_with_line_feeds(text).replace("\n", self.newline))

    def encode_verbatim(self, text: str) -> bytes:
        """Return `text` in this file's encoding, with its mark. Line ends stay as they are."""
        return self.bom + text.encode(self.encoding)


def decode(data: bytes, name: str) -> TextFile:
    """Decode a document or a settings file, or refuse it. `name` is for the error message."""
    try:
        text, encoding = webencodings.decode(data, "utf-8", "strict")
    except UnicodeDecodeError as error:
        if b"\0" in data:
            raise _not_text(name) from None
        line = error.object.count(b"\n", 0, error.start) + 1
        fix = "Save it as UTF-8 in an editor, or convert it with `iconv -f ITS_ENCODING -t UTF-8`."
        raise _invalid(name, f"is not UTF-8 (line {line}). {fix}") from None
    if "\0" in text:
        raise _not_text(name)
    return TextFile(text, encoding.name, _bom(data, encoding.name))


def decode_lossy(data: bytes, errors: str = "replace") -> str:
    """Decode source code or a log, replacing invalid bytes. Line ends become \\n."""
    return _with_line_feeds(webencodings.decode(data, "utf-8", errors)[0])


def stream_lossy(file: IO[bytes]) -> TextIO:
    """Wrap a seekable file of any size, to be read as `decode_lossy` would read it."""
    head = file.read(3)
    encoding = webencodings.decode(head, "utf-8")[1].name
    file.seek(len(_bom(head, encoding)))
    return io.TextIOWrapper(file, encoding, "replace")


def read(path: Path, max_bytes: int = MAX_BYTES, *, may_wait: bool = False) -> TextFile:
    """Read and decode a file. See `read_bytes` and `decode` for what is refused."""
    return decode(read_bytes(path, max_bytes, may_wait=may_wait), str(path))


def read_lossy(path: Path, max_bytes: int = MAX_BYTES) -> str:
    """Read a file as agents' clients do, replacing invalid bytes."""
    return decode_lossy(read_bytes(path, max_bytes))


def read_bytes(path: Path, max_bytes: int = MAX_BYTES, *, may_wait: bool = False) -> bytes:
    """Read a file, taking at most one byte more than `max_bytes` from it.

    A pipe may never end, so one is read only with `may_wait`, which is for a file that the user
    named on the command line.
    """
    name = str(path)
    # Node gives its children a socket as stdin, and a socket cannot be opened again by name.
    source = 0 if name == "/dev/stdin" else name
    data = bytearray()
    opener = None if may_wait else _open_at_once
    try:
        with open(source, "rb", buffering=0, closefd=source != 0, opener=opener) as file:
            status = os.fstat(file.fileno())
            if stat.S_ISFIFO(status.st_mode) and not may_wait:
                raise _invalid(name, "is a pipe. Put a file in its place.")
            size = status.st_size
            while size <= max_bytes and (
                chunk := os.read(file.fileno(), min(MIB, max_bytes + 1 - len(data)))
            ):
                data += chunk
                size = len(data)
    except (FileNotFoundError, NotADirectoryError):
        message = f"{name} does not exist. Check the path."
        raise AisquareError("file_not_found", message, name) from None
    except IsADirectoryError:
        raise _invalid(name, "is a folder. Name a file in it.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise _invalid(name, f"cannot be read ({cause}). Check its path and permissions.") from None
    if size > max_bytes:
        limit = f"{max_bytes} bytes" if max_bytes % MIB else f"{max_bytes // MIB} MiB"
        raise _invalid(name, f"is larger than the limit of {limit}. Shorten or split it.")
    return bytes(data)


def write_atomic(path: Path, data: bytes, mode: int = 0o600, *, sync_new: bool = True) -> None:
    """Replace a file's content all at once, keeping links, mode and owner.

    `mode`, less the umask, is for a new file. A read-only file is refused. Without `sync_new`,
    a new file is not flushed to the disk, for those who write thousands that can be made again.
    """
    try:
        old = os.stat(path)
    except FileNotFoundError:
        old = None
    if old and not stat.S_ISREG(old.st_mode):
        # A rename would put a plain file in the place of /dev/null or a pipe.
        path.write_bytes(data)
        return
    if old and not os.access(path, os.W_OK):
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(path))
    with replacing(path, 0o600 if old else mode, sync=bool(old) or sync_new) as file:
        file.write(data)
        file.flush()
        if old:
            _copy_owner_and_mode(file.fileno(), old)


@contextlib.contextmanager
def replacing(path: Path, mode: int = 0o600, *, sync: bool = True) -> Iterator[BinaryIO]:
    """Open a new file, which takes the place of `path` if the block ends well."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".aisquare-{os.urandom(8).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if sync:
                os.fsync(descriptor)
        _replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    if sync:
        _sync_folder(target.parent)


def _replace(new: Path, old: Path) -> None:
    """Rename a file over another. Windows refuses while that is open, so wait a little."""
    for _ in range(40 if os.name == "nt" else 0):
        with contextlib.suppress(PermissionError):
            return os.replace(new, old)
        time.sleep(0.05)
    return os.replace(new, old)


def _open_at_once(name: str, flags: int) -> int:
    return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))


def _copy_owner_and_mode(descriptor: int, old: os.stat_result) -> None:
    # Only what differs is set: some mounted file systems refuse these calls outright.
    new = os.fstat(descriptor)
    if (new.st_uid, new.st_gid) != (old.st_uid, old.st_gid) and hasattr(os, "fchown"):
        os.fchown(descriptor, old.st_uid, old.st_gid)
    if new.st_mode != old.st_mode and hasattr(os, "fchmod"):
        os.fchmod(descriptor, stat.S_IMODE(old.st_mode))


def _sync_folder(folder: Path) -> None:
    """Make a rename survive a power cut, where the file system can."""
    with contextlib.suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _bom(data: bytes, encoding: str) -> bytes:
    mark = "\ufeff".encode(encoding)
    return mark if data.startswith(mark) else b""


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(name: str) -> AisquareError:
    problem = "holds binary data, or text that is neither UTF-8 nor UTF-16 with a byte order mark."
    return _invalid(name, f"{problem} Save it as plain text in UTF-8.")


def _invalid(name: str, problem: str) -> AisquareError:
    return AisquareError("invalid_file", f"{name} {problem}", name)
