"""Reads one file of a checkout, and turns its bytes into redacted text."""

import errno
import math
import os
import re
import stat
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from memory.core import textfiles
from memory.core.redaction import redact
from snapshots.files import exclusions
from snapshots.files.exclusions import ExclusionReason, FileExcluded
from snapshots.symbols import Symbol, language_of, symbols_in

# Measured with a tokenizer on real files. Models differ, so every count is an estimate.
BYTES_PER_TOKEN = {"py": 4.75, "css": 3.6, "html": 3.5, "js": 3.2}
USUAL_BYTES_PER_TOKEN = 3.8
# Beside code and Markdown, the files whose words help to place a task.
WORDY_ENDINGS = (
    *(".html", ".css", ".scss", ".vue", ".svelte", ".sql", ".proto", ".graphql", ".tf", ".rst"),
    *(".toml", ".yml", ".yaml", ".txt", ".scala", ".ex", ".exs", ".dart", ".lua", ".hs", ".zig"),
    *("Makefile", "Dockerfile"),
)
MAX_WORD_CHARS = 80
_TO_SPACES = bytes(n if n > 127 or chr(n).isalnum() or chr(n) == "_" else 32 for n in range(256))
_CONTROLS = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")
_OPEN_FLAGS = os.O_RDONLY | sum(
    getattr(os, f"O_{n}", 0) for n in ("NOFOLLOW", "NONBLOCK", "BINARY")
)


@dataclass(frozen=True)
class SourceFile:
    """A file's redacted text, whose lines keep their numbers."""

    path: str
    text: str

    def symbols(self) -> list[Symbol]:
        return symbols_in(self.path, self.text.encode())

    def language(self) -> str:
        return language_of(self.path, self.text[:4096].encode()) or ""

    def words(self) -> Counter[str]:
        if not self.language() and not self.path.endswith(WORDY_ENDINGS):
            return Counter()
        return words_in(self.text)


def words_in(text: str) -> Counter[str]:
    """Count the identifiers and words in a text."""
    found = Counter(text.encode().translate(_TO_SPACES).decode().split())
    return Counter({word: n for word, n in found.items() if 1 < len(word) <= MAX_WORD_CHARS})


def estimate_tokens(size: int, path: str = "") -> int:
    return math.ceil(size / BYTES_PER_TOKEN.get(path.rpartition(".")[2], USUAL_BYTES_PER_TOKEN))


class LinkedFolders:
    """Finds files below a symlink. Git still lists them after a folder became one."""

    def __init__(self, top: Path) -> None:
        self.top, self.known = str(top), {"": False}

    def lead_to(self, name: str) -> bool:
        """Return whether any folder on the file's path is a symlink."""
        unknown, folder = [], name.rpartition("/")[0]
        while folder not in self.known:
            unknown.append(folder)
            folder = folder.rpartition("/")[0]
        is_linked = self.known[folder]
        for folder in reversed(unknown):
            is_linked = self.known[folder] = is_linked or os.path.islink(f"{self.top}/{folder}")
        return is_linked


def bytes_of(file: str | Path) -> bytes:
    """Read a regular file without following a link, or raise `FileExcluded`."""
    try:
        descriptor = os.open(file, _OPEN_FLAGS)
        try:
            if not stat.S_ISREG(os.fstat(descriptor).st_mode):
                raise FileExcluded(ExclusionReason.UNREADABLE)
            with open(descriptor, "rb", closefd=False) as opened:
                too_big = os.fstat(descriptor).st_size > exclusions.MAX_FILE_BYTES
                data = b"" if too_big else opened.read()
        finally:
            os.close(descriptor)
    except OSError as problem:
        raise FileExcluded(
            ExclusionReason.LINK if problem.errno == errno.ELOOP else ExclusionReason.UNREADABLE
        ) from None
    if too_big:
        raise FileExcluded(ExclusionReason.HUGE)
    return data


def source_of(path: str, data: bytes, level: str, *, even_generated: bool = False) -> SourceFile:
    """Decode and redact a file, or raise `FileExcluded` if it is binary or generated."""
    text = textfiles.decode_lossy(data)
    if _is_binary(text):
        raise FileExcluded(ExclusionReason.BINARY)
    if not even_generated and exclusions.looks_generated(path, text):
        raise FileExcluded(ExclusionReason.GENERATED)
    return SourceFile(path, redact(text, level, keep_lines=True))


def _is_binary(text: str) -> bool:
    """Return whether decoded text is binary data.

    Git looks only for a NUL, which a short key of random bytes seldom has, so control characters
    count too.
    """
    if "\0" in text:
        return True
    return "\ufffd" in text and len(_CONTROLS.findall(text)) > len(text) / 100
