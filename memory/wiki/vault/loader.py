"""Saving a vault's files as pages: all or nothing, or a huge one in turns at the write lock."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace

from memory.core.errors import AisquareError
from memory.entries import storage
from memory.models import Status
from memory.store import bulk
from memory.store.transactions import writing
from memory.wiki import linking, names, parser, renames, services, sidetables
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, Page
from memory.wiki.vault import notes

# Each takes about half a second. A page that changes costs much more than a new one.
NEW_IN_A_TURN, CHANGED_IN_A_TURN = 250, 40
# Up to this many turns' worth is all or nothing, which is half of what a command waits for.
TURNS_AS_ONE = 20


@dataclass
class VaultNote:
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
    """If it is stopped between turns, the same import again does the rest."""
    is_small = len(new) / NEW_IN_A_TURN + len(changed) / CHANGED_IN_A_TURN <= TURNS_AS_ONE
    if is_small:
        _parse([*new, *(note for note, _ in changed)])
    with writing() if is_small else nullcontext():
        # New titles first, so that the links which they rewrite give way to the files' own.
        renames_first = sorted(changed, key=lambda pair: pair[0].page.entry.title == pair[1].title)
        for pairs in names.batches(renames_first, CHANGED_IN_A_TURN):
            _change(wiki, pairs)
            advance(len(pairs))
        for batch in names.batches(new, NEW_IN_A_TURN):
            _create(wiki, batch)
            advance(len(batch))
        # A link made by hand stays with the first page that fits, so it waits until all are there.
        for batch in names.batches(note for note in new if note.draft.links and note.page.pk):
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
            note.page.imported = _meeting(note, note.page, [])
    built = [(note.page, replace(note.draft, links=())) for note in batch]
    with writing():
        # Another import of the same vault may be running.
        services.insert(wiki.actor, wiki.place, services.without_twins(built))


def _change(wiki: Wiki, pairs: list[tuple[VaultNote, Page]]) -> None:
    _parse([note for note, _ in pairs])
    with writing():
        for note, judged in pairs:
            _update(wiki, note, _unless_edited(note, judged))
        _finish([(note, page.pk) for note, page in pairs])


def _unless_edited(note: VaultNote, judged: Page) -> Page:
    since = judged.entry.revisions.filter(number__gt=judged.entry.revision)
    if since.exclude(action=renames.RELINKED).exists():
        message = f"The page of {note.path} was edited during the import. Import again."
        raise AisquareError("conflict", message, note.path)
    return services.current(judged, None)


def _update(wiki: Wiki, note: VaultNote, page: Page) -> None:
    entry, read_in = page.entry, note.page.entry
    before, words = storage.state_of(entry), entry.words
    for name in ("title", "text", "tags", "files"):
        setattr(entry, name, getattr(read_in, name))
    for name in (*Page.REVISED, "parsed"):
        setattr(page, name, getattr(note.page, name))
    entry.status, entry.superseded_by, entry.place = Status.ACTIVE, None, wiki.place
    Link.objects.filter(origin=page, written=False).delete()
    if storage.state_of(storage.normalise(entry)) != before:
        if entry.words != words:
            storage.sign(entry, wiki.actor)
        storage.refuse_twin(entry)
        storage.update(wiki.actor, entry, sidetables.IMPORTED)


def _finish(keyed: list[tuple[VaultNote, int]]) -> None:
    """Make the links that front matter names, then take down how each page met its file."""
    saved = Page.objects.select_related("entry").in_bulk([key for _, key in keyed])
    pairs = [(note, saved[key]) for note, key in keyed]
    linking.add_by_name([(page, *link) for note, page in pairs for link in note.draft.links])
    links = notes.links_by_page(saved.values())
    meetings = ((_meeting(note, page, links[page.pk]), page.pk) for note, page in pairs)
    bulk.update(Page, ["imported"], meetings)


def _meeting(note: VaultNote, page: Page, links: list[Link]) -> list[str]:
    return [note.path, note.digest, notes.digest(notes.write(page, note.path, links))]
