"""Read text files as people really save them, and write files without tearing them."""

from __future__ import annotations

import codecs
import contextlib
import errno
import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from memory.core import codepages
from memory.core.errors import AisquareError

MIB = 1024 * 1024
MAX_BYTES = 64 * MIB
_SAMPLE = 64 * 1024

# UTF-32 comes first: its little-endian mark begins with that of UTF-16.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)
_CONTROL_BYTES = rb"[\x01-\x08\x0e-\x19\x1c-\x1f]"


@dataclass(frozen=True)
class TextFile:
    """Text without a BOM and with \\n line ends, and how to store it the way it came."""

    text: str
    encoding: str
    bom: bytes
    newline: str
    guessed: bool

    def encode(self, text: str) -> bytes:
        """Return `text` in this file's encoding, with its BOM and its commonest line end."""
        try:
            return self.bom + _normalise(text).replace("\n", self.newline).encode(self.encoding)
        except UnicodeEncodeError as error:
            raise AisquareError(
                "invalid_file",
                f"{error.object[error.start]!a} cannot be written in {self.encoding}. "
                "Save the file as UTF-8, or leave that character out.",
            ) from None


def decode(data: bytes, name: str) -> TextFile:
    """Decode `data`; `name` says in errors where it came from."""
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return _decode_marked(data, name, mark, encoding)
    if b"\0" in data:
        return _decode_unmarked_utf16(data, name)
    try:
        return _text_file(data.decode(), "utf-8")
    except UnicodeDecodeError:
        return _decode_legacy(data, name)


def read(path: Path, max_bytes: int = MAX_BYTES, *, may_wait: bool = False) -> TextFile:
    return decode(read_bytes(path, max_bytes, may_wait=may_wait), str(path))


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
    """A new file, which takes the place of `path` if the block ends well."""
    target = Path(os.path.realpath(path))
    temporary = target.with_name(f".aisquare-{os.urandom(8).hex()}.tmp")
    descriptor = os.open(temporary, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        with open(descriptor, "wb") as file:
            yield file
            file.flush()
            if sync:
                os.fsync(descriptor)
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            temporary.unlink()
        raise
    if sync:
        _sync_folder(target.parent)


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


def _decode_marked(data: bytes, name: str, mark: bytes, encoding: str) -> TextFile:
    try:
        marked = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding).count("\n") + 1
        problem = f"is marked as {encoding}, but line {line} is not. Save it again as UTF-8."
        raise _invalid(name, problem) from None
    if "\0" in marked:
        raise _not_text(name)
    # A tool that does not know the mark adds a second one.
    text = marked.lstrip("\ufeff")
    return _text_file(text, encoding, mark * (len(marked) - len(text)))


def _decode_unmarked_utf16(data: bytes, name: str) -> TextFile:
    encoding = "utf-16-le" if data[1::2].count(0) >= data[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        raise _not_text(name) from None
    sample = text[:_SAMPLE]
    # Almost any bytes decode as UTF-16, but real text in any script has spaces and line ends.
    # ASCII with a stray NUL would pass that test as Chinese, so it is held to a higher one.
    plain_bytes = re.fullmatch(rb"[\0\s -~]*", data[:_SAMPLE])
    ascii_share = len(sample.encode("ascii", "ignore")) / len(sample)
    if ascii_share < (0.6 if plain_bytes else 0.03) or re.search(r"[\0-\x08\x0e-\x19]", text):
        raise _not_text(name)
    return _text_file(text, encoding, guessed=True)


def _decode_legacy(data: bytes, name: str) -> TextFile:
    if len(re.findall(_CONTROL_BYTES, data[:_SAMPLE])) > len(data[:_SAMPLE]) / 100:
        raise _not_text(name)
    if _is_mostly_utf8(data):
        escaped = data.decode("utf-8", "surrogateescape")
        strays = {0xDC00 + n: bytes([n]).decode("cp1252", "replace") for n in range(128, 256)}
        return _text_file(escaped.translate(strays), "utf-8", guessed=True)
    for encoding in (codepages.guess(data), "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            return _text_file(data.decode(encoding), encoding, guessed=True)
    raise _invalid(name, "is in an unknown encoding. Save it as UTF-8.")


def _is_mostly_utf8(data: bytes) -> bool:
    """A pasted or cut-off character should not turn all the others into mojibake."""
    valid = data.decode("utf-8", "ignore")
    good = len(valid) - len(valid.encode("ascii", "ignore"))
    return good >= 2 * (len(data) - len(valid.encode()))


def _text_file(text: str, encoding: str, bom: bytes = b"", *, guessed: bool = False) -> TextFile:
    pairs = text.count("\r\n")
    counts = {"\n": text.count("\n") - pairs, "\r\n": pairs, "\r": text.count("\r") - pairs}
    return TextFile(_normalise(text), encoding, bom, max(counts, key=counts.__getitem__), guessed)


def _normalise(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _not_text(name: str) -> AisquareError:
    return _invalid(name, "holds binary data, not text. Save it as plain text in UTF-8.")


def _invalid(name: str, problem: str) -> AisquareError:
    return AisquareError("invalid_file", f"{name} {problem}", name)
