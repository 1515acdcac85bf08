"""Reads JSON of any size in bounded memory, even if its writer left it unfinished."""

import os
import re
import sys
import zlib
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from typing import IO, TextIO, cast

from memory.core import textfiles
from memory.transcripts.readers.rows import Row, parse, string

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

ZstdError = zstd.ZstdError

HEAD_BYTES = 64 << 10
CHUNK_CHARS = 256 << 10
# Of a longer string, only about this much of its start is parsed, and its end.
STRING_CHARS = 64 << 10
ROW_CHARS = 16 << 20
SAMPLED_ROWS = 50
END_BYTES = 4 << 20

_UP_TO_BRACKET = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+")*+', re.DOTALL)
_STRING_BODY = re.compile(r'(?:[^"\\]++|\\u.{4}|\\[^u])*+', re.DOTALL)


@dataclass
class TranscriptFile:
    """A file that may hold sessions."""

    path: Path
    # Folders of known projects, for clients that name a session's folder only by a slug or hash.
    folders: list[Path] = field(default_factory=list)
    # Told how many bytes of the file have been read.
    on_progress: Callable[[int], None] = lambda _: None
    unreadable_rows: int = 0
    # Whether to pass over the middle of a long file of rows, for a caller that cannot wait.
    only_ends: bool = False
    # The byte at which `rows` begins. See `resume_point`.
    start: int = 0

    @cached_property
    def stamp(self) -> str:
        status = self.path.stat()
        return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"

    @cached_property
    def magic(self) -> bytes:
        with self.path.open("rb") as file:
            return file.read(16)

    @cached_property
    def head(self) -> str:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    @cached_property
    def first_rows(self) -> list[Row]:
        with self.open() as stream:
            lines = zip(range(SAMPLED_ROWS), _json_lines(stream), strict=False)
            return [row for _, line in lines if (row := parse(line))]

    def reopened(self) -> "TranscriptFile":
        """Return the same file for a look ahead, which counts neither progress nor bad rows."""
        return TranscriptFile(self.path)

    def resume_point(self) -> int:
        """Return a `start` that misses no row added from now on: the end of the last whole line.

        It is 0 for a file that is not a plain log, which has to be read whole.
        """
        if self.path.suffix != ".jsonl" or not self.magic.startswith(b'{"'):
            return 0
        with self.path.open("rb") as file:
            tail = file.seek(max(file.seek(0, os.SEEK_END) - HEAD_BYTES, 0))
            last = file.read(HEAD_BYTES).rfind(b"\n")
        return tail + last + 1 if last >= 0 else self.start

    def checksum_before(self, point: int) -> int:
        """Return a checksum of the bytes before a point. It changes if the file is rewritten."""
        with self.path.open("rb") as file:
            return zlib.crc32(file.read(point - file.seek(max(point - HEAD_BYTES, 0))))

    def head_field(self, name: str) -> str:
        """Return the first string of this name, in a document that may be too large to parse."""
        found = re.search(rf'"{name}"\s*:\s*("(?:[^"\\]|\\.){{0,2000}}")', self.head)
        return string(parse(f'{{"it": {found[1]}}}'), "it") if found else ""

    def open(self) -> TextIO:
        """Open the file as text. Codex compresses a session that has been idle for a week."""
        opener = zstd.open if self.path.suffix == ".zst" else open
        return textfiles.stream_lossy(cast(IO[bytes], opener(self.path, "rb")))

    def rows(self) -> Iterator[Row]:
        """Yield the rows of JSON Lines. A last line that is still being written is no fault."""
        with self.open() as stream:
            is_torn = False
            if self.start:
                stream.seek(self.start)
            lines = self._ends(stream) if self.only_ends else _json_lines(stream)
            for number, line in enumerate(lines):
                if number % 256 == 0:
                    self.on_progress(stream.buffer.tell())
                self.unreadable_rows += is_torn
                row = parse(line)
                is_torn = row is None
                if row:
                    yield row

    def _ends(self, stream: TextIO) -> Iterator[str]:
        size = self.path.stat().st_size
        if size > 2 * END_BYTES and self.path.suffix != ".zst":
            yield from islice(_json_lines(stream), SAMPLED_ROWS)
            stream.seek(max(size - END_BYTES, stream.buffer.tell()))
            stream.readline()
        yield from _json_lines(stream)

    def items(self, stream: TextIO | None = None) -> Iterator[Row]:
        """Yield the outermost objects that are in an array, of one JSON document."""
        with stream or self.open() as opened:
            for item in _objects(iter(partial(opened.read, CHUNK_CHARS), ""), in_array=True):
                self.on_progress(opened.buffer.tell())
                row = parse(item)
                self.unreadable_rows += row is None
                if row:
                    yield row


def rest_of_line(stream: TextIO, piece: str) -> Iterator[str]:
    while piece:
        yield piece
        piece = "" if piece.endswith("\n") else stream.readline(CHUNK_CHARS)


def _json_lines(stream: TextIO) -> Iterator[str]:
    while line := stream.readline(CHUNK_CHARS):
        if len(line) == CHUNK_CHARS:
            pieces = rest_of_line(stream, line)
            # An array on one line is a document, not a row, and may be the whole of a huge file.
            yield "" if line.lstrip().startswith("[") else next(_objects(pieces), "")
            for _ in pieces:
                pass
        elif not line.isspace():
            yield line


def _objects(chunks: Iterable[str], *, in_array: bool = False) -> Iterator[str]:
    """Yield each outermost object's text, or "" if the object is too large or has no end."""
    kept: list[str] = []
    size = depth = arrays = 0
    for piece in _pieces(chunks):
        if not depth and not (piece == "{" and (arrays > 0 or not in_array)):
            arrays += (piece == "[") - (piece == "]")
            continue
        depth += (piece == "{") - (piece == "}")
        size += len(piece)
        if size <= ROW_CHARS:
            kept.append(piece)
        if not depth:
            whole = "".join(kept) if size <= ROW_CHARS else ""
            kept, size = [], 0
            yield whole
    if depth:
        yield ""


def _pieces(chunks: Iterable[str]) -> Iterator[str]:
    """Yield each bracket, and the text between brackets without the middle of long strings."""
    carried, string_size = "", None
    for chunk in chunks:
        data, at, carried = carried + chunk, 0, ""
        while at < len(data):
            pattern = _UP_TO_BRACKET if string_size is None else _STRING_BODY
            end = pattern.match(data, at).end()  # type: ignore[union-attr]
            if string_size is None:
                yield data[at:end]
                yield data[end : end + 1]
                string_size = 0 if data.startswith('"', end) else None
            elif data.startswith('"', end):
                yield data[at : end + 1]
                string_size = None
            else:
                # The chunk ends inside the string, perhaps inside an escape. One character waits
                # for the next chunk, since by itself it might pass for a bracket.
                if end - at == 1:
                    end = at
                elif string_size < STRING_CHARS:
                    yield data[at:end]
                string_size, carried = string_size + end - at, data[end:]
                break
            at = end + 1
