"""Creates, edits, links and removes pages.

A change may name the revision that it expects, and then fails if there is a newer one.
"""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from memory.access import rights
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core import intake
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.entries import edits, overruled, storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Pool
from memory.projects import places
from memory.store.transactions import writing
from memory.wiki import duplicates, names, parser, properties, sidetables
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, LinkType, Page, PageType


@dataclass
class PageDraft:
    """The input for a new page, not yet checked."""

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
    # The remaining fields are for imported pages.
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


def create(
    actor: Actor, place: places.Place, draft: PageDraft, warnings: list[str] | None = None
) -> Page:
    """Save a new page. A title that is taken is refused, unless the draft repeats that page."""
    page = build(actor, place, draft)
    parser.of(page)
    with writing():
        twin = storage.twin_of(page.entry)
        said = page.type, page.front_matter
        if twin and twin.page.live and (twin.page.type, twin.page.front_matter) == said:
            return twin.page
        duplicates.check(page)
        storage.refuse_twin(page.entry)
        insert(actor, place, [(page, draft)], warnings)
    return page


def without_twins(built: Sequence[tuple[Page, PageDraft]]) -> list[tuple[Page, PageDraft]]:
    """Return the pages that repeat neither each other nor a stored page."""
    distinct = {(page.entry.scope, page.entry.fingerprint): (page, draft) for page, draft in built}
    for batch in batches([fingerprint for _, fingerprint in distinct]):
        twins = Entry.objects.filter(fingerprint__in=batch).exclude(status="deleted")
        for known in twins.values_list("scope", "fingerprint"):
            distinct.pop(known, None)
    return list(distinct.values())


def build(actor: Actor, place: places.Place, draft: PageDraft) -> Page:
    """Return a checked and redacted page, not yet saved."""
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
    now = timezone.now()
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


def insert(
    actor: Actor,
    place: places.Place,
    built: Sequence[tuple[Page, PageDraft]],
    warnings: list[str] | None = None,
) -> None:
    """Save pages that `build` made, with their drafts' links."""
    with writing():
        if any(page.entry.project_id for page, _ in built):
            places.register(place)
        collected = [] if warnings is None else warnings
        storage.insert(
            actor, [EntryWrite(page.entry, place, warnings=collected) for page, _ in built]
        )
        add_links_by_name([(page, *link) for page, draft in built for link in draft.links])


def edit(wiki: Wiki, page: Page, changes: edits.EntryChanges, expected: int | None = None) -> Page:
    """Apply `changes` to a page. If the title changes, the links to the page are rewritten."""
    with writing():
        page = current(page, expected)
        if changes.title is not None:
            intake.line(changes.title, "title", required=True)
        return Page.of(
            edits.edit(wiki.actor, page.entry, changes, wiki.place, warnings=wiki.warnings)
        )


def rename(wiki: Wiki, page: Page, title: str, expected: int | None = None) -> Page:
    return edit(wiki, page, edits.EntryChanges(title=title), expected)


def rewrite(
    wiki: Wiki, page: Page, change: Callable[[str], str], expected: int | None = None
) -> Page:
    """Replace a page's text with `change(text)`.

    The text is read under the write lock, so concurrent edits to different parts all take effect.
    """
    with writing():
        page = current(page, expected)
        return edit(wiki, page, edits.EntryChanges(text=change(page.entry.text)))


def set_properties(
    wiki: Wiki, page: Page, changes: Mapping[str, Any], expected: int | None = None
) -> Page:
    """Set properties in a page's front matter. The value None removes one."""
    with writing():
        page = current(page, expected)
        head = properties.written(page.front_matter, changes)
        return edit(wiki, page, edits.EntryChanges(details={"front_matter": head}))


def remove(wiki: Wiki, page: Page, expected: int | None = None) -> Page:
    with writing():
        return Page.of(edits.remove(wiki.actor, current(page, expected).entry))


def verify(wiki: Wiki, page: Page, expected: int | None = None) -> Page:
    """Record that someone checked the page and found it true."""
    with writing():
        return Page.of(
            edits.verify(
                wiki.actor, current(page, expected).entry, wiki.place, warnings=wiki.warnings
            )
        )


def settle_clash(wiki: Wiki, page: Page, expected: int | None, *, take_other: bool) -> Page:
    """Resolve a sync conflict: keep the page, or take the losing version's changed lines."""
    with writing():
        entry = current(page, expected).entry
        if take_other and (lost := overruled.lost_version(entry)):
            won = overruled.winning_version(lost).attributes
            other = {name: said for name, said in lost.attributes.items() if said != won.get(name)}
            changes = edits.EntryChanges(
                text=overruled.with_lost_lines(entry, lost).ours,
                title=other.get("title"),
                details={name: other[name] for name in other.keys() & Page.REVISED},
            )
            entry = edit(wiki, page, changes).entry
        return Page.of(edits.approve(wiki.actor, entry))


def current(page: Page, expected: int | None) -> Page:
    """Read the page again, and raise if it is not at the `expected` revision."""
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


def link(wiki: Wiki, origin: Page, ref: str, link_type: str = LinkType.RELATES) -> Link:
    """Add a typed link that is not in the page's text.

    If no page is called `ref`, the link waits for one.
    """
    with writing():
        target = _target(wiki, origin, ref)
        if target == origin:
            raise AisquareError("invalid_value", "A page cannot link to itself. Name another.")
        if target and target.scope not in names.scopes_seen_by(origin):
            message = "A page of the user pool cannot link to one project's. Link the other way."
            raise AisquareError("invalid_value", message)
        made = _new_link(origin, link_type, target.title if target else ref)
        made.target = target
        if known := _manual_links(origin, target, made.name).filter(type=made.type).first():
            return known
        made.save()
        storage.touch(origin.pk)
    return made


def unlink(wiki: Wiki, origin: Page, ref: str, link_type: str | None = None) -> int:
    """Remove the links that `link` made from `origin` to `ref`, and return how many."""
    with writing():
        links = _manual_links(
            origin, _target(wiki, origin, ref, removed=True), intake.line(ref, "title")
        )
        if link_type:
            links = links.filter(type=intake.choice(link_type, "link type", LinkType.values))
        if not (removed := links.delete()[0]):
            message = (
                f"{origin.title!r} has no such link made by `wiki link`. "
                "One in its text goes when the text is edited."
            )
            raise AisquareError("not_found", message, ref)
        storage.touch(origin.pk)
    return removed


def add_links_by_name(wanted: Sequence[tuple[Page, str, str]]) -> None:
    """Add a link for each (page, link type, target's name). Call inside a write."""
    links = [_new_link(*one) for one in dict.fromkeys(wanted)]
    sidetables.add_links(
        [(link.origin, str(link.type), link.name) for link in links], written=False
    )


def _new_link(origin: Page, link_type: str, name: str) -> Link:
    name = intake.line(name, "title", required=True)
    link_type = intake.choice(link_type, "link type", LinkType.values)
    return Link(origin=origin, type=link_type, name=name, key=names.key_of(name))


def _target(wiki: Wiki, origin: Page, ref: str, *, removed: bool = False) -> Page | None:
    """Check that the actor may change `origin`'s links, and return the page `ref`, if any."""
    needed = [Capability.WRITE, Capability.PIN] if origin.entry.is_standing else [Capability.WRITE]
    for capability in needed:
        rights.require(wiki.actor, capability, origin.entry.project_id, "change a page's links")
    if origin.entry.is_standing:
        wiki.actor.require_person("change a pinned page's links")
    try:
        return wiki.find(ref, removed=removed)
    except AisquareError as problem:
        if problem.code != "not_found":
            raise
        return None


def _manual_links(origin: Page, target: Page | None, name: str) -> QuerySet[Link]:
    links = Link.objects.filter(origin=origin, written=False, target=target)
    return links if target else links.filter(name__iexact=name)


def ingest(wiki: Wiki, draft: PageDraft) -> Page:
    """Save a source page, whose text stays exactly as it came."""
    if not draft.text.strip():
        raise AisquareError("invalid_value", "The source is empty. Give one that has text.")
    draft.type = PageType.SOURCE
    return create(wiki.actor, wiki.place, draft)


def checklist(wiki: Wiki, source: Page) -> list[dict[str, Any]]:
    """Return the steps by which an agent turns a source into pages.

    Progress is read from the links, so another session can continue the work.
    """
    inbound = wiki.links().filter(target=source).exclude(origin__type=PageType.INDEX)
    citing = wiki.pages().filter(pk__in=inbound.values("origin_id"))
    summaries = citing.filter(type=PageType.SUMMARY)
    indexes = wiki.pages(PageType.INDEX)
    listed = wiki.links().filter(origin__in=indexes).exclude(target=None).values("target_id")
    onward = wiki.links().filter(origin__in=summaries, target__live=True).exclude(target=source)
    slug, summary = shlex.quote(source.slug), shlex.quote(f"{source.title[:400]} summary")
    steps = [
        (
            "summary",
            summaries.exists(),
            f"Read it (`aisquare wiki show {slug}`), write `aisquare wiki new {summary} --type "
            f"summary --file -`, then `aisquare wiki link {summary} {slug} --type source`.",
        ),
        (
            "pages-updated",
            onward.exists() or citing.exclude(type=PageType.SUMMARY).exists(),
            "Find the pages that it bears on (`aisquare wiki search`), bring them up to date "
            "(`patch-section`, `replace`, `new`), and join them to the summary with [[links]].",
        ),
        (
            "index-refreshed",
            citing.exists() and not (indexes.exists() and citing.exclude(pk__in=listed).exists()),
            "List the new pages on your index page, if you keep one.",
        ),
        (
            "verified",
            citing.exists() and not citing.filter(verified_at=None).exists(),
            "Mend what `aisquare wiki lint` finds, then `aisquare wiki verify` each page.",
        ),
    ]
    return [{"step": step, "done": done, "detail": detail} for step, done, detail in steps]
