"""Reads and writes the backup file, a ZIP of a manifest, the store and the settings.

It is not compressed, so that a purge can search it for a text.
"""

import errno
import hashlib
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, BinaryIO

from aisquare_site import __version__
from memory.core import limits, text
from memory.core.errors import AisquareError
from memory.store import restores, schema

FORMAT, VERSION = "aisquare-backup", 1
MANIFEST, STORE = "manifest.json", "aisquare.sqlite3"
SQLITE_HEADER = b"SQLite format 3\0"
# What `zipfile` and `json` raise for damaged bytes, and what a malformed manifest causes.
_UNREADABLE = (zipfile.BadZipFile, EOFError, LookupError, TypeError, ValueError, RuntimeError)

Manifest = dict[str, Any]


def pack(out: BinaryIO, store: Path, settings: dict[str, Path]) -> Manifest:
    """Write a backup to `out`, and return its manifest. `store` must be a private copy."""
    contents = {name: file.read_bytes() for name, file in settings.items()}
    with store.open("rb") as file:
        digests = {STORE: hashlib.file_digest(file, "sha256").hexdigest()}
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "created_at": text.timestamp(datetime.now(UTC)),
        "program": __version__,
        "store": {"engine": "sqlite", "file": STORE, **described(store)},
        "sha256": digests | {n: hashlib.sha256(data).hexdigest() for n, data in contents.items()},
    }
    with zipfile.ZipFile(out, "w", strict_timestamps=False) as archive:
        archive.writestr(MANIFEST, json.dumps(manifest, indent=2))
        archive.write(store, STORE)
        for name, data in contents.items():
            archive.writestr(name, data)
    return manifest


def described(store: Path) -> dict[str, Any]:
    """Return a store's applied migrations and the number of rows in each model's table."""
    with closing(sqlite3.connect(store)) as database:
        tables = database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall()
        indexes = [name.removesuffix("_config") for (name,) in tables if name.endswith("_config")]
        names = [
            n for (n,) in tables if n.isidentifier() and not n.startswith((*indexes, "sqlite"))
        ]
        count = 'SELECT count(*) FROM "{}"'.format
        return {
            "migrations": sorted(schema.applied(database)),
            "rows": {name: database.execute(count(name)).fetchone()[0] for name in sorted(names)},
        }


def is_ours(file: Path) -> bool:
    try:
        with zipfile.ZipFile(file) as archive:
            return bool(_manifest(archive))
    except (*_UNREADABLE, OSError):
        return False


def unpack(file: Path, folder: Path) -> Manifest | None:
    """Extract a backup into `folder`, verify its checksums and return its manifest.

    A bare SQLite file is accepted too. It has no manifest and no settings.
    """
    with file.open("rb") as opened:
        if opened.read(len(SQLITE_HEADER)) == SQLITE_HEADER:
            if Path(f"{file}-wal").exists():
                raise refusal(file, "is a store in use. Run `aisquare backup` on its home")
            shutil.copyfile(file, folder / STORE)
            return None
        try:
            with zipfile.ZipFile(opened) as archive:
                return _extract(file, archive, folder)
        except (*_UNREADABLE, OSError) as problem:
            if isinstance(problem, OSError) and problem.errno != errno.EINVAL:
                raise
            fault = "is damaged, cut short or not a backup. Name one that `aisquare backup` made"
            raise refusal(file, fault) from None


def refusal(file: Path, fault: str, code: str = "invalid_file") -> AisquareError:
    return AisquareError(code, f"{file} {fault}. Nothing was changed.", str(file))


def too_new(file: Path) -> AisquareError:
    return refusal(file, "was made by a newer aisquare. Upgrade this one", "store_too_new")


def _manifest(archive: zipfile.ZipFile) -> Manifest:
    with archive.open(MANIFEST) as member:
        manifest: Manifest = json.loads(member.read(limits.CONFIG_BYTES))
    if manifest["format"] != FORMAT:
        raise ValueError(FORMAT)
    return manifest


def _extract(file: Path, archive: zipfile.ZipFile, folder: Path) -> Manifest:
    manifest = _manifest(archive)
    if manifest["version"] > VERSION:
        raise too_new(file)
    digests = dict(manifest["sha256"])
    for name in {STORE, *digests}:
        member = archive.getinfo(name)
        if member.compress_type != zipfile.ZIP_STORED:
            raise refusal(file, "was packed anew. Name the file as `aisquare backup` made it")
        if name != STORE and not restores.SETTINGS.fullmatch(name):
            raise refusal(
                file, f"holds {text.one_line(name[:100])}, which is not ours. Name another"
            )
        with open(archive.extract(member, folder), "rb") as extracted:
            if hashlib.file_digest(extracted, "sha256").hexdigest() != digests[name]:
                raise ValueError(name)
    return manifest
