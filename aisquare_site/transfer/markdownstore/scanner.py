"""Finds a Markdown store on disk, and reads its files without following links."""

import os
import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from aisquare_site.transfer.markdownstore import entryfiles
from memory.core import limits, textfiles
from memory.core.errors import AisquareError
from memory.exchange import bundles
from memory.models import Kind

USUAL = ".aisquare/memory"
# It never changes, so it never conflicts.
MARKER = ".aisquare-memory"
MARKER_TEXT = "Project memory, one file for each entry. Load it with `aisquare import FOLDER`.\n"
ASSETS_ENDING = ".files"
SNIFFED = 20
_ID_LINE = re.compile(r"^id: *[\"']?ctx_", re.MULTILINE | re.IGNORECASE)


@dataclass
class StoreFile:
    """One file of a store: its bytes, and either its parsed document or its fault."""

    path: Path
    stored: bytes = b""
    format: textfiles.TextFile | None = None
    # None if it cannot be read, for the `fault`.
    document: entryfiles.EntryDocument | None = None
    fault: str = ""


def is_store(folder: Path) -> bool:
    """Return whether a folder is a store, even if its hidden marker was lost in a copy."""
    if (folder / MARKER).exists():
        return True
    return not (folder / ".git").exists() and any(map(has_id, islice(folder.glob("*.md"), SNIFFED)))


def has_id(path: Path) -> bool:
    found = read(path)
    text = found.format.text if found.format else ""
    return text.lstrip().startswith("---") and bool(_ID_LINE.search(text[:2_000]))


def files_in(folder: Path) -> Iterator[Path]:
    for parent, below, names in os.walk(folder, onerror=_unreadable):
        below[:] = sorted(n for n in below if not (n.startswith(".") or n.endswith(ASSETS_ENDING)))
        for name in sorted(names):
            if name.lower().endswith(".md") and name[0] != "." and name.lower() != "readme.md":
                yield Path(parent, name)


def read(path: Path) -> StoreFile:
    found = StoreFile(path)
    try:
        found.stored = _bytes(path)
        found.format = textfiles.decode(found.stored, "It")
        document = entryfiles.parse(found.format.text)
        if document.fields["kind"] == Kind.SKILL:
            document.take_assets(list(_assets(assets_folder(path))))
        found.document = document
    except AisquareError as problem:
        found.fault = problem.message
    return found


def assets_folder(document_path: Path) -> Path:
    return document_path.with_suffix(ASSETS_ENDING)


def _assets(folder: Path) -> Iterator[bundles.BundleFile]:
    count = size = 0
    for path in folder.rglob("*") if not folder.is_symlink() else [folder]:
        if path.is_symlink() or not path.is_dir():
            content = _bytes(path)
            count, size = count + 1, size + len(content)
            bundles.check_size(count, size)
            is_executable = bool(path.stat().st_mode & stat.S_IXUSR)
            yield bundles.BundleFile(path.relative_to(folder).as_posix(), content, is_executable)


def _bytes(path: Path) -> bytes:
    if os.path.islink(path) or not os.path.isfile(path):
        message = f"{path.name} is a link or a device. Put a plain file in its place."
        raise AisquareError("invalid_file", message)
    return textfiles.read_bytes(path, limits.IMPORT_BYTES)


def _unreadable(problem: OSError) -> None:
    """Raise for a folder that cannot be read, so that its files are not taken for deleted."""
    if not isinstance(problem, FileNotFoundError):
        message = f"{problem.filename} cannot be read ({problem.strerror}). Check its permissions."
        raise AisquareError("invalid_file", message)
