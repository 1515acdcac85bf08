"""Reads and digests the files that entries are tied to. No path leads out of the checkout."""

import hashlib
import os
import re
import stat
import time
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

from memory.core import textfiles
from memory.core.text import normalised
from snapshots.models import Tie
from snapshots.staleness import additions, comments, definitions, tokens

# A larger file is compared byte for byte, and one past HASHED_BYTES by its size.
PARSED_BYTES = 2 << 20
HASHED_BYTES = 64 << 20
# A second write within one tick of the file system's clock would leave the same times.
TICK_NS = 20_000_000
UNSETTLED = "unsettled"


class FileShape(NamedTuple):
    """A digest of a file's tokens, a sketch for finding similar files, and its line count."""

    digest: str
    sketch: bytes
    lines: int


class DefinitionDigest(NamedTuple):
    """A definition's digest. With `length` and `lead`, `holds` finds it unparsed."""

    digest: str
    length: int
    lead: int


@dataclass
class TiedFile:
    """A file, or a folder, whose content is the names in it. Reading may raise OSError."""

    top: Path
    path: str
    stamp: str
    size: int
    inode: int
    changed_at: float
    is_folder: bool
    counts_comments: bool = False
    _definitions: dict[str, DefinitionDigest | None] = field(default_factory=dict)

    def read_for(self, tie: Tie) -> "TiedFile":
        """Return this file as the tie's digest saw it: ties with no baseline included comments."""
        return self._with_comments if tie.baseline is None else self

    @cached_property
    def _with_comments(self) -> "TiedFile":
        return replace(self, counts_comments=True, _definitions={})

    @cached_property
    def content(self) -> str:
        """Return a hash of the bytes, or the size for a folder or a huge file."""
        if self.is_folder or self.size > HASHED_BYTES:
            return str(self.size)
        with open(self.top / self.path, "rb") as opened:
            return hashlib.file_digest(opened, "sha256").hexdigest()[:32]

    @cached_property
    def shape(self) -> FileShape:
        if not (source := self.source()) and self.size > PARSED_BYTES:
            return FileShape(self.content, b"", self.size)
        if b"\0" in source:
            return FileShape(self.content, b"", 0)
        words = self._tokens(source.decode())
        return FileShape(tokens.digest(" ".join(words)), tokens.sketch(words), source.count(b"\n"))

    @cached_property
    def outline(self) -> list[definitions.DefinitionSpan]:
        return definitions.outline(self.path, self.source())

    @cached_property
    def baseline(self) -> additions.Baseline | None:
        """Return the hashes for noticing mere additions, or None if the file is not parsed."""
        if self.is_folder or not self.shape.sketch:
            return None
        return additions.baseline(self.path, self.source(), self.outline)

    def only_grew(self, known: additions.Baseline, *, may_parse: bool) -> bool:
        """Return whether code was only added since `known`."""
        outline = self.outline if may_parse else []
        is_text = bool(self.shape.sketch)
        return is_text and additions.only_added(known, self.path, self.source(), outline)

    def has_word(self, symbol: str) -> bool:
        word = re.escape(_last_word(symbol).encode())
        return bool(re.search(rb"\b%s\b" % word, self.source()))

    def source(self) -> bytes:
        """Return the content as UTF-8 with Unix line endings."""
        if self.is_folder:
            data = b"\n".join(sorted(os.listdir(os.fsencode(self.top / self.path))))
        elif self.size > PARSED_BYTES:
            return b""
        else:
            data = (self.top / self.path).read_bytes()
        # Escapes, unlike U+FFFD, still show that one invalid byte has become another.
        return normalised("NFC", textfiles.decode_lossy(data, "backslashreplace")).encode()

    def definition(self, symbol: str) -> DefinitionDigest | None:
        """Return the digest of a symbol's definition, or None if the file has none."""
        if symbol not in self._definitions:
            self._definitions[symbol] = self._find(symbol)
        return self._definitions[symbol]

    def holds(self, symbol: str, known: DefinitionDigest) -> bool:
        """Return whether the file still has a definition's tokens in a row, without parsing it."""
        spelled, name = " ".join(self._tokens(self.source().decode())), _last_word(symbol)
        at = -1
        for _ in range(200):
            if (at := spelled.find(name, at + 1)) < 0:
                break
            start = max(at - known.lead, 0)
            end = start + known.length
            if (
                not spelled[end : end + 1].strip()
                and tokens.digest(spelled[start:end]) == known.digest
            ):
                return True
        return False

    def _tokens(self, code: str) -> list[str]:
        code = code if self.counts_comments else comments.without(self.path, code)
        return tokens.of(self.path, code)

    def _find(self, symbol: str) -> DefinitionDigest | None:
        source = self.source()
        if _last_word(symbol).encode() not in source:
            return None
        if not (spans := definitions.find(symbol, self.outline, source)):
            return None
        spelled = " ".join(self._tokens(definitions.text_of(spans, source)))
        lead = spelled.find(_last_word(symbol))
        is_one_run = len(spans) == 1 and lead >= 0
        return DefinitionDigest(
            tokens.digest(spelled), len(spelled) if is_one_run else 0, max(lead, 0)
        )


def at(top: Path, path: str) -> TiedFile | None:
    """Return the file or folder at `path`, or None if it is missing, special or outside `top`."""
    whole = os.path.join(top, path)
    try:
        found = os.stat(whole)
    except (FileNotFoundError, NotADirectoryError, ValueError):
        return None
    is_folder = stat.S_ISDIR(found.st_mode)
    if not (is_folder or stat.S_ISREG(found.st_mode)):
        return None
    stamp = f"{found.st_ino}:{found.st_size}:{found.st_mtime_ns}:{found.st_ctime_ns}"
    # On Windows `st_ctime` is when the file was made.
    changed_ns = max(found.st_mtime_ns, found.st_ctime_ns) if os.name == "nt" else found.st_ctime_ns
    is_settled = abs(time.time_ns() - changed_ns) > TICK_NS
    make = _cached_file if is_settled else _file_if_inside
    facts = found.st_size, found.st_ino, changed_ns / 1e9, is_folder
    return make(top, path, stamp if is_settled else UNSETTLED, *facts)


def _file_if_inside(
    top: Path, path: str, stamp: str, size: int, inode: int, changed_at: float, is_folder: bool
) -> TiedFile | None:
    if not os.path.realpath(os.path.join(top, path)).startswith(os.path.join(top, "")):
        return None
    return TiedFile(top, path, stamp, size, inode, changed_at, is_folder)


_cached_file = lru_cache(maxsize=4_096)(_file_if_inside)


def _last_word(symbol: str) -> str:
    return symbol.replace("-", ".").replace(" ", ".").rpartition(".")[2]
