"""Lists a vault's files, and reads and writes the manifest that an export leaves there."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from memory.core import limits, textfiles
from memory.core.errors import AisquareError
from memory.wiki import names

MANIFEST = ".aisquare-wiki.json"
# By path: the page's id, the file's digest, and what front matter does not say.
Manifest = dict[str, dict[str, Any]]


@dataclass
class VaultListing:
    notes: list[str] = field(default_factory=list)
    attachments: list[str] = field(default_factory=list)
    # Symbolic links, which may lead anywhere, and whatever else is not a plain file.
    skipped: list[str] = field(default_factory=list)


def listing(root: Path) -> VaultListing:
    """Return a vault's files, without hidden ones such as `.obsidian`, `.trash` and `.git`."""
    found, waiting, seen = VaultListing(), [""], 0
    while waiting:
        folder = waiting.pop()
        for item in _items(root / folder):
            path, seen = folder + item.name, seen + 1
            if item.name.startswith(".") or item.name == "node_modules":
                continue
            if item.is_dir(follow_symlinks=False):
                waiting.append(f"{path}/")
            elif not item.is_file(follow_symlinks=False):
                found.skipped.append(path)
            else:
                (found.notes if path.lower().endswith(".md") else found.attachments).append(path)
        if seen > limits.VAULT_FILES:
            message = f"{root} has more than {limits.VAULT_FILES:,} files. Name a smaller folder."
            raise AisquareError("invalid_file", message, str(root))
    return VaultListing(sorted(found.notes), sorted(found.attachments), sorted(found.skipped))


def text_of(root: Path, path: str) -> str:
    return textfiles.decode(textfiles.read_bytes(root / path, limits.INPUT_BYTES), path).verbatim


def read_manifest(root: Path) -> Manifest:
    file = root / MANIFEST
    if not os.path.lexists(file):
        return {}
    try:
        is_plain = file.is_file() and not file.is_symlink()
        pages = json.loads(textfiles.read(file).text if is_plain else "")["pages"]
        if not all(isinstance(value, str) for one in pages.values() for value in one.values()):
            raise ValueError
        return {path: one for path, one in pages.items() if names.stays_inside(path)}
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        message = f"{file} is not the record that an export writes. Restore it, or delete it."
        raise AisquareError("invalid_file", message, str(file)) from None


def manifest_bytes(manifest: Manifest) -> bytes:
    written = json.dumps({"format": 1, "pages": manifest}, indent=1, ensure_ascii=False)
    return f"{written}\n".encode()


def _items(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return list(items)
    except OSError as problem:
        code = "file_not_found" if isinstance(problem, FileNotFoundError) else "invalid_file"
        message = f"Cannot read the folder {folder}: {problem.strerror}. Check the path."
        raise AisquareError(code, message, str(folder)) from None
