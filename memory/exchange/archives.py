"""Unpacks compressed files in memory, so that they can be checked for secrets."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO

from memory.core import limits

MAX_NESTED = 3
_STREAMS = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
# RuntimeError is for a member that is encrypted, or packed by an unknown method.
_DAMAGE = (OSError, EOFError, ValueError, RuntimeError, zlib.error, lzma.LZMAError)


def contents(data: bytes) -> Iterator[bytes]:
    """Yield `data`, then each file inside it, up to the size limit of a whole skill.

    Office files count, since they are ZIPs.
    """
    waiting, room = [(data, 0)], limits.SKILL_BYTES
    while waiting:
        outer, depth = waiting.pop()
        yield outer
        for member in _members(outer) if depth < MAX_NESTED else ():
            with suppress(zipfile.BadZipFile, *_DAMAGE), member:
                waiting.append((inner := member.read(room), depth + 1))
                room -= len(inner)


def _members(data: bytes) -> Iterator[IO[bytes]]:
    for magic, opener in _STREAMS.items():
        if data.startswith(magic):
            yield opener(io.BytesIO(data))  # type: ignore[operator]
    if data.startswith(b"PK"):
        with suppress(zipfile.BadZipFile, *_DAMAGE), zipfile.ZipFile(io.BytesIO(data)) as archive:
            # The other methods cannot be unpacked a piece at a time.
            plain = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
            for info in archive.infolist()[: limits.SKILL_FILES]:
                if info.compress_type in plain and not info.flag_bits & 1:
                    yield archive.open(info)
