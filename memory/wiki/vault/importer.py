"""Imports a vault. Every file is checked before any is saved, and no local change is undone."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.wiki import parser, services
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, Page
from memory.wiki.vault import braincontext, folders, loader, notes
from memory.wiki.vault.loader import VaultNote


@dataclass
class VaultImportReport:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    # Their pages have changed since, and the files have not.
    behind: list[str] = field(default_factory=list)


def read(
    wiki: Wiki,
    root: Path,
    paths: list[str],
    advance: Callable[[int], None] = lambda _: None,
) -> tuple[list[VaultNote], folders.Manifest]:
    """Read, check and redact the files. Call this before taking the write lock."""
    manifest, drafts, digests, size = folders.read_manifest(root), {}, {}, 0
    for on_disk in paths:
        with _errors_naming(on_disk):
            content = folders.text_of(root, on_disk)
            if (size := size + len(content)) > limits.VAULT_BYTES:
                raise AisquareError("invalid_file", "The vault is too large. Import it in parts.")
            path = intake.verbatim(on_disk, "path", most=limits.PATH_CHARS)
            drafts[path], digests[path] = notes.read(path, content), notes.digest(content)
    if not manifest and braincontext.is_its_export(drafts):
        braincontext.restore(drafts)
    found = []
    for path, draft in drafts.items():
        with _errors_naming(path):
            _add_record(draft, manifest.get(path, {}), digests[path])
            page = services.build(wiki.actor, wiki.place, draft)
            parser.check(page)
        found.append(VaultNote(path, digests[path], draft, page))
        advance(1)
    return found, manifest


def save(
    wiki: Wiki,
    found: list[VaultNote],
    manifest: folders.Manifest,
    *,
    force: bool = False,
    dry_run: bool = False,
    advance: Callable[[int], None] = lambda _: None,
) -> VaultImportReport:
    """Create or update a page for each file. With `force`, a file wins over local changes."""
    rows = Page.objects.filter(scope__in=wiki.scopes).select_related("entry")
    stored = list(rows.defer("statements", "properties").order_by("live", "pk"))
    matches, links = _match_pages(found, stored, manifest), notes.links_by_page(stored)
    exported = {one.get("id"): (path, one.get("digest")) for path, one in manifest.items()}
    report, clashing = VaultImportReport(), list[str]()
    for note in found:
        if page := matches.get(note.path):
            outcome = _compare(note, page, links[page.pk], exported.get(page.entry.uid))
        else:
            outcome = "created"
        if outcome in ("behind", "clashing") and force:
            outcome = "updated"
        if outcome == "updated" and page and page.entry.is_standing:
            with _errors_naming(note.path):
                wiki.actor.require_person("change a pinned page")
        (clashing if outcome == "clashing" else getattr(report, outcome)).append(note.path)
    if clashing:
        message = (
            f"Changed both here and in the folder: {', '.join(clashing[:5])}. Nothing was "
            "imported. Merge by hand, or add --force; history keeps the text that it replaces."
        )
        raise AisquareError("conflict", message, clashing[0])
    if not dry_run:
        advance(len(report.unchanged) + len(report.behind))
        by_path = {note.path: note for note in found}
        changed = [(by_path[path], matches[path]) for path in report.updated]
        loader.apply(wiki, [by_path[path] for path in report.created], changed, advance)
    return report


@contextmanager
def _errors_naming(path: str) -> Iterator[None]:
    """Put the file's path into any error that the block raises."""
    try:
        yield
    except AisquareError as problem:
        message = f"{path}: {problem.message.removeprefix(path).strip()} Nothing was imported."
        raise AisquareError("invalid_file", message, path) from None


def _add_record(draft: services.PageDraft, record: dict[str, str], digest: str) -> None:
    """Give a draft what the manifest says of its file."""
    draft.slug, draft.why = record.get("slug", draft.slug), record.get("why", "")
    draft.created_at = notes.moment(record.get("created_at")) or draft.created_at
    draft.author, draft.author_kind = record.get("author", ""), record.get("author_kind", "")
    draft.pinned = bool(record.get("pinned"))
    if record.get("digest") == digest:
        draft.updated_at = notes.moment(record.get("updated_at"))
        draft.verified_at = notes.moment(record.get("verified_at"))


def _match_pages(
    found: list[VaultNote], stored: list[Page], manifest: folders.Manifest
) -> dict[str, Page]:
    """Return each file's page.

    It is matched by the manifest, by its path, as a moved file, and last by its title.
    """
    here, by_id = {note.path for note in found}, {page.entry.uid: page for page in stored}
    clues: defaultdict[tuple[str, ...], list[Page]] = defaultdict(list)
    for path, record in manifest.items():
        if page := by_id.get(record.get("id", "")):
            clues[("record", path) if path in here else ("moved", record.get("digest", ""))] += [
                page
            ]
    for page in stored:
        clues["path", page.scope, page.path].append(page)
        if page.imported:
            path, digest, _ = page.imported
            clues[("was", page.scope, path) if path in here else ("moved", digest)].append(page)
        if page.live and not page.path:
            clues["title", page.scope, page.title].append(page)
    matches: dict[str, Page] = {}
    taken: set[int] = set()
    for rank in range(5):
        for note in found:
            entry = note.page.entry
            clue = (
                ("record", note.path),
                ("path", entry.scope, note.path),
                ("was", entry.scope, note.path),
                # All empty files have one digest, so it cannot identify a moved file.
                ("moved", note.digest if entry.text.strip() else ""),
                ("title", entry.scope, entry.title),
            )[rank]
            free = (page for page in reversed(clues.get(clue, ())) if page.pk not in taken)
            if note.path not in matches and (page := next(free, None)):
                matches[note.path] = page
                taken.add(page.pk)
    return matches


def _compare(
    note: VaultNote, page: Page, links: list[Link], exported: tuple[str, str | None] | None
) -> str:
    """Return "unchanged", "updated", "behind" or "clashing" for a file that has a page.

    Both are compared with the last import and the last export, each known by a path, the file's
    digest and the page's digest.
    """
    sync_points = [tuple(page.imported)] if page.imported else []
    sync_points += [(*exported, exported[1])] if exported else []
    is_in_place = any(path == note.path for path, *_ in sync_points) or not sync_points
    if not page.live:
        return "updated"
    if is_in_place and notes.digest(notes.write(page, note.path, links)) == note.digest:
        return "unchanged"
    untouched = [m for m in sync_points if notes.digest(notes.write(page, m[0], links)) == m[2]]
    if any(point[:2] == (note.path, note.digest) for point in untouched):
        return "unchanged"
    if untouched or not sync_points:
        return "updated"
    return "behind" if any(digest == note.digest for _, digest, _ in sync_points) else "clashing"
