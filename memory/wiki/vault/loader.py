"""Saves a vault's files as pages.

A small vault is saved in one transaction. A large one is saved in batches, so that other writers
get the lock in between.
"""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries import storage
from memory.kinds import EntryWrite
from memory.models import Status
from memory.store import bulk
from memory.store.transactions import writing
from memory.wiki import parser, renames, services, sidetables
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, Page
from memory.wiki.vault import notes

# A batch holds the lock for about half a second. A changed page costs more than a new one.
NEW_PER_BATCH, CHANGED_PER_BATCH = 250, 40
# Up to this many batches share one transaction, which is half of the time that other commands wait
# for the lock.
BATCHES_PER_TRANSACTION = 20


@dataclass
class VaultNote:
    """Holds one file of a vault, read and checked."""

    path: str
    digest: str
    draft: services.PageDraft
    # The file as a page, not saved.
    page: Page

    @property
    def was_redacted(self) -> bool:
        kept, read_in = self.page.front_matter + self.page.entry.text, self.draft
        return kept.count("[redacted:") > (read_in.front_matter + read_in.text).count("[redacted:")


def apply(
    wiki: Wiki,
    new: list[VaultNote],
    changed: list[tuple[VaultNote, Page]],
    advance: Callable[[int], None],
) -> None:
    """Save the new and the changed pages. If it is interrupted, the same import does the rest."""
    is_small = (
        len(new) / NEW_PER_BATCH + len(changed) / CHANGED_PER_BATCH <= BATCHES_PER_TRANSACTION
    )
    if is_small:
        _parse([*new, *(note for note, _ in changed)])
    with writing() if is_small else nullcontext():
        # Renames go first, so that each file's own text replaces the links that they rewrite.
        renames_first = sorted(changed, key=lambda pair: pair[0].page.entry.title == pair[1].title)
        for pairs in batches(renames_first, CHANGED_PER_BATCH):
            _change(wiki, pairs)
            advance(len(pairs))
        for batch in batches(new, NEW_PER_BATCH):
            _create(wiki, batch)
            advance(len(batch))
        # A link made by hand binds to the first page that fits, so add these once all pages exist.
        for batch in batches(note for note in new if note.draft.links and note.page.pk):
            with writing():
                by_key = {note.page.pk: note for note in batch}
                waiting = Page.objects.filter(pk__in=by_key, imported=[])
                _finish([(by_key[key], key) for key in waiting.values_list("pk", flat=True)])


def _parse(batch: Sequence[VaultNote]) -> None:
    for note in batch:
        parser.of(note.page)


def _create(wiki: Wiki, batch: list[VaultNote]) -> None:
    _parse(batch)
    for note in batch:
        if not note.draft.links:
            note.page.imported = _import_state(note, note.page, [])
    built = [(note.page, replace(note.draft, links=())) for note in batch]
    with writing():
        # Another import of the same vault may be running.
        services.insert(wiki.actor, wiki.place, services.without_twins(built))


def _change(wiki: Wiki, pairs: list[tuple[VaultNote, Page]]) -> None:
    _parse([note for note, _ in pairs])
    with writing():
        for note, compared in pairs:
            _update(wiki, note, _unless_edited(note, compared))
        _finish([(note, page.pk) for note, page in pairs])


def _unless_edited(note: VaultNote, compared: Page) -> Page:
    """Return the page as it is now, or raise if it was edited during the import."""
    since = compared.entry.revisions.filter(number__gt=compared.entry.revision)
    if since.exclude(action=renames.RELINKED).exists():
        message = f"The page of {note.path} was edited during the import. Import again."
        raise AisquareError("conflict", message, note.path)
    return services.current(compared, None)


def _update(wiki: Wiki, note: VaultNote, page: Page) -> None:
    entry, read_in = page.entry, note.page.entry
    before, words = storage.state_of(entry), entry.words
    for name in ("title", "text", "tags", "files"):
        setattr(entry, name, getattr(read_in, name))
    for name in (*Page.REVISED, "parsed"):
        setattr(page, name, getattr(note.page, name))
    entry.status, entry.superseded_by = Status.ACTIVE, None
    Link.objects.filter(origin=page, written=False).delete()
    if storage.state_of(storage.normalise(entry)) != before:
        if entry.words != words:
            storage.sign(entry, wiki.actor)
        storage.refuse_twin(entry)
        storage.save(wiki.actor, EntryWrite(entry, wiki.place), sidetables.IMPORTED)


def _finish(keyed: list[tuple[VaultNote, int]]) -> None:
    """Add the links that front matter names, and record the state of each file and page."""
    saved = Page.objects.select_related("entry").in_bulk([key for _, key in keyed])
    pairs = [(note, saved[key]) for note, key in keyed]
    services.add_links_by_name([(page, *link) for note, page in pairs for link in note.draft.links])
    links = notes.links_by_page(saved.values())
    states = ((_import_state(note, page, links[page.pk]), page.pk) for note, page in pairs)
    bulk.update(Page, ["imported"], states)


def _import_state(note: VaultNote, page: Page, links: list[Link]) -> list[str]:
    """Return the value for `Page.imported`: the path, the file's digest and the page's."""
    return [note.path, note.digest, notes.digest(notes.write(page, note.path, links))]
