"""Exports pages to a vault. A file is replaced or deleted only if the store holds its content."""

import os
import posixpath
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from memory.core import text, textfiles
from memory.core.errors import AisquareError
from memory.wiki import names
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page
from memory.wiki.vault import folders, notes

NAMED_IN_ERROR = 5


@dataclass
class VaultExport:
    """Holds all that an export will do, checked before the first file is written."""

    root: Path
    manifest: folders.Manifest = field(default_factory=dict)
    to_write: dict[str, str] = field(default_factory=dict)
    to_delete: list[str] = field(default_factory=list)
    # How many pages of the user pool were not asked for.
    left_out: int = 0

    def write(self, advance: Callable[[int], None] = lambda _: None) -> None:
        try:
            self.root.mkdir(parents=True, exist_ok=True)
            # Delete first, since a new name may differ from an old one only in case.
            for path in self.to_delete:
                (self.root / path).unlink()
            for folder in set(map(posixpath.dirname, self.to_write)):
                (self.root / folder).mkdir(parents=True, exist_ok=True)
            for path, content in self.to_write.items():
                textfiles.write_atomic(self.root / path, content.encode(), 0o666, sync_new=False)
                advance(1)
            record = folders.manifest_bytes(self.manifest)
            textfiles.write_atomic(self.root / folders.MANIFEST, record, 0o666)
        except OSError as problem:
            where = problem.filename or self.root
            message = f"Cannot write {where}: {problem.strerror}. Fix that, then export again."
            raise AisquareError("invalid_file", message, str(where)) from None


def plan(wiki: Wiki, root: Path, *, include_user: bool = False) -> VaultExport:
    """Return the export to make, or raise if it would overwrite changes made in the folder."""
    rows, export = (
        wiki.pages().filter(entry__local=False).select_related("entry"),
        VaultExport(root),
    )
    if not include_user:
        export.left_out = rows.exclude(scope=wiki.place.project.pk).count()
        rows = rows.filter(scope=wiki.place.project.pk)
    pages = list(rows.defer("statements", "properties").order_by("pk"))
    before, links = folders.read_manifest(root), notes.links_by_page(pages)
    on_disk = set(folders.listing(root).notes if os.path.lexists(root) else ())
    ours = {(path, one.get("digest")) for path, one in before.items()}
    ours |= {tuple(page.imported[:2]) for page in pages if _was_read_whole(page)}
    blocked, placed = [], dict(_assign_paths(pages, on_disk))
    left = {path for path, _ in ours if path in on_disk} - placed.keys()
    export.to_delete = [path for path in sorted(left) if (path, _digest_of(root, path)) in ours]
    deleted = set(map(text.folded, export.to_delete))
    for path, page in placed.items():
        content = notes.write(page, path, links[page.pk])
        digest = notes.digest(content)
        export.manifest[path] = _record(page, digest)
        if path in on_disk:
            held = _digest_of(root, path)
            if held == digest or page.imported == [path, held, digest]:
                continue
            is_free = (path, held) in ours
        else:
            is_free = text.folded(path) in deleted or _has_room(root, path)
        export.to_write[path] = content
        if not is_free:
            blocked.append(path)
    if blocked:
        more = len(blocked) - NAMED_IN_ERROR
        named = ", ".join(blocked[:NAMED_IN_ERROR]) + (f" and {more:,} more" if more > 0 else "")
        message = (
            f"Nothing was written, since that would replace what the wiki does not hold: {named}. "
            "Take the changes in with `aisquare wiki import`, move them, or use another folder."
        )
        raise AisquareError("conflict", message, blocked[0])
    return export


def _was_read_whole(page: Page) -> bool:
    """Return whether the page holds all of its file. It does not if a secret was cut."""
    return bool(page.imported) and page.imported[1] == page.imported[2]


def _assign_paths(pages: list[Page], on_disk: set[str]) -> Iterator[tuple[str, Page]]:
    """Yield a path for each page.

    No two differ only in case or Unicode form, unless the folder has both already.
    """
    taken: set[str] = set()
    exact: set[str] = set()
    for page in sorted(pages, key=lambda page: not page.path):
        path = page.path if names.stays_inside(page.path) else names.file_for(page.title)
        is_at_home = path == page.path and path in on_disk and path not in exact
        if text.folded(path) in taken and not is_at_home:
            numbered = (f"{path[:-3]} ({number}).md" for number in count(2))
            path = next(free for free in numbered if text.folded(free) not in taken)
        taken.add(text.folded(path))
        exact.add(path)
        yield path, page


def _digest_of(root: Path, path: str) -> str:
    with suppress(AisquareError):
        return notes.digest(folders.text_of(root, path))
    return ""


def _has_room(root: Path, path: str) -> bool:
    """Return whether the path is free, and leads through real folders only."""
    above = [root / folder for folder in Path(path).parents[:-1]] if "/" in path else []
    return not os.path.lexists(root / path) and all(
        not os.path.islink(folder) and not os.path.isfile(folder) for folder in above
    )


def _record(page: Page, digest: str) -> dict[str, str]:
    """Return what the manifest keeps of a page."""
    entry = page.entry
    record = {
        "id": entry.uid,
        "digest": digest,
        "slug": page.slug,
        "author": entry.author,
        "author_kind": entry.author_kind,
        "created_at": text.timestamp(entry.created_at),
        "updated_at": text.timestamp(entry.updated_at),
        "verified_at": text.timestamp(page.verified_at),
        "why": entry.why,
        "pinned": "yes" if entry.pinned else "",
    }
    return {name: value for name, value in record.items() if value}
