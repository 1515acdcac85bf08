"""Writing pages. Each change may name the revision that it expects, and fails if that has gone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import edits, overruled, storage
from memory.models import Entry, Kind, Pool
from memory.projects import places
from memory.store.transactions import writing
from memory.wiki import duplicates, linking, names, parser
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType


@dataclass
class PageDraft:
    title: str
    text: str = ""
    type: str = PageType.CONCEPT
    pool: str | None = None
    tags: Sequence[str] = ()
    files: Sequence[str] = ()
    aliases: Sequence[str] = ()
    local: bool = False
    uri: str = ""
    # Links beyond those in the text, each a type and the name of a page.
    links: Sequence[tuple[str, str]] = ()
    # The rest is for pages that come from elsewhere.
    slug: str = ""
    path: str = ""
    front_matter: str = ""
    source: str = ""
    why: str = ""
    pinned: bool = False
    author: str = ""
    author_kind: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    verified_at: datetime | None = None


def create(actor: Actor, place: places.Place, draft: PageDraft) -> Page:
    """A title that the pool has is refused, unless this only repeats that page."""
    page = build(actor, place, draft)
    parser.of(page)
    with writing():
        twin = storage.twin_of(page.entry)
        said = page.type, page.front_matter
        if twin and twin.page.live and (twin.page.type, twin.page.front_matter) == said:
            return twin.page
        duplicates.check(page)
        storage.refuse_twin(page.entry)
        insert(actor, place, [(page, draft)])
    return page


def without_twins(built: Sequence[tuple[Page, PageDraft]]) -> list[tuple[Page, PageDraft]]:
    distinct = {(page.entry.scope, page.entry.fingerprint): (page, draft) for page, draft in built}
    for batch in names.batches([fingerprint for _, fingerprint in distinct]):
        twins = Entry.objects.filter(fingerprint__in=batch).exclude(status="deleted")
        for known in twins.values_list("scope", "fingerprint"):
            distinct.pop(known, None)
    return list(distinct.values())


def build(actor: Actor, place: places.Place, draft: PageDraft) -> Page:
    """A checked and redacted page, not yet saved."""
    pool = intake.choice(draft.pool or Pool.PROJECT, "pool", Pool.values)
    entry = Entry(
        owner_id=actor.user_id,
        project_id=place.project.pk if pool == Pool.PROJECT else None,
        kind=Kind.PAGE,
        title=intake.line(draft.title, "title", required=True),
        text=draft.text,
        tags=draft.tags,
        files=draft.files,
        local=draft.local,
        why=draft.why,
        pinned=draft.pinned and actor.is_person,
        source=draft.source or actor.surface,
        agent=actor.agent,
    )
    entry.place, now = place, timezone.now()
    entry.created_at = min(draft.created_at or draft.updated_at or now, now)
    entry.updated_at = min(draft.updated_at or entry.created_at, now)
    own = {name: getattr(draft, name) for name in Page.REVISED}
    page = Page(entry=entry, slug=intake.line(draft.slug, "slug"), **own)
    page.verified_at = draft.verified_at and min(draft.verified_at, now)
    storage.sign(storage.normalise(entry), actor)
    # A file may say that an agent wrote a page, but cannot make an agent's import the user's.
    if actor.is_person and draft.author_kind:
        entry.author_kind = intake.choice(draft.author_kind, "author kind", ActorKind.values)
        entry.author = intake.line(draft.author, "author", most=255) or entry.author_kind
    return page


def insert(actor: Actor, place: places.Place, built: Sequence[tuple[Page, PageDraft]]) -> None:
    with writing():
        if any(page.entry.project_id for page, _ in built):
            places.register(place)
        storage.insert(actor, [page.entry for page, _ in built])
        linking.add_by_name([(page, *link) for page, draft in built for link in draft.links])


def edit(wiki: Wiki, page: Page, changes: edits.EntryChanges, expected: int | None = None) -> Page:
    """`changes.page` may give a type, aliases or an address. Links follow a new title."""
    with writing():
        page = current(page, expected)
        if changes.title is not None:
            intake.line(changes.title, "title", required=True)
        return Page.of(edits.edit(wiki.actor, page.entry, changes, wiki.place))


def rename(wiki: Wiki, page: Page, title: str, expected: int | None = None) -> Page:
    return edit(wiki, page, edits.EntryChanges(title=title), expected)


def rewrite(
    wiki: Wiki, page: Page, change: Callable[[str], str], expected: int | None = None
) -> Page:
    """`change` gets the text as it is under the lock, so edits to different parts all land."""
    with writing():
        page = current(page, expected)
        return edit(wiki, page, edits.EntryChanges(text=change(page.entry.text)))


def set_properties(
    wiki: Wiki, page: Page, changes: Mapping[str, Any], expected: int | None = None
) -> Page:
    """None takes one out."""
    from memory.wiki import properties  # It loads YAML.

    with writing():
        page = current(page, expected)
        head = properties.written(page.front_matter, changes)
        return edit(wiki, page, edits.EntryChanges(page={"front_matter": head}))


def remove(wiki: Wiki, page: Page, expected: int | None = None) -> Page:
    with writing():
        return Page.of(edits.remove(wiki.actor, current(page, expected).entry))


def verify(wiki: Wiki, page: Page, expected: int | None = None) -> Page:
    with writing():
        return Page.of(edits.verify(wiki.actor, current(page, expected).entry, wiki.place))


def settle_clash(wiki: Wiki, page: Page, expected: int | None, *, take_other: bool) -> Page:
    """Keep the page as it is, or take the version that lost. Later edits elsewhere stay."""
    with writing():
        entry = current(page, expected).entry
        if take_other and (lost := overruled.lost_version(entry)):
            won = overruled.winning_version(lost).attributes
            other = {name: said for name, said in lost.attributes.items() if said != won.get(name)}
            changes = edits.EntryChanges(
                text=overruled.with_lost_lines(entry, lost).ours,
                title=other.get("title"),
                page={name: other[name] for name in other.keys() & Page.REVISED},
            )
            entry = edit(wiki, page, changes).entry
        return Page.of(edits.approve(wiki.actor, entry))


def current(page: Page, expected: int | None) -> Page:
    fresh = Page.objects.select_related("entry").filter(pk=page.pk).first()
    if fresh is None:
        raise AisquareError("not_found", f"{page.title!r} is no longer a page.", page.entry.uid)
    if expected not in (None, fresh.entry.revision):
        message = (
            f"{fresh.title!r} is at revision {fresh.entry.revision}, not {expected}. "
            "Read it again, then edit."
        )
        raise AisquareError("conflict", message, fresh.entry.uid)
    return fresh
