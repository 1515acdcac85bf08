"""Links made by hand, beside those that a page's text makes."""

from collections.abc import Sequence

from django.db.models import QuerySet

from memory.access import rights
from memory.access.roles import Capability
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import storage
from memory.store.transactions import writing
from memory.wiki import names, sidetables
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, LinkType, Page


def link(wiki: Wiki, origin: Page, ref: str, link_type: str = LinkType.RELATES) -> Link:
    """If no page is called `ref`, the link is wanted until one is."""
    with writing():
        target = _target(wiki, origin, ref)
        if target == origin:
            raise AisquareError("invalid_value", "A page cannot link to itself. Name another.")
        if target and target.scope not in names.scopes_seen_by(origin):
            message = "A page of the user pool cannot link to one project's. Link the other way."
            raise AisquareError("invalid_value", message)
        made = _new(origin, link_type, target.title if target else ref)
        made.target = target
        if known := _by_hand(origin, target, made.name).filter(type=made.type).first():
            return known
        made.save()
        storage.touch(origin.pk)
    return made


def unlink(wiki: Wiki, origin: Page, ref: str, link_type: str | None = None) -> int:
    with writing():
        links = _by_hand(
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


def add_by_name(wanted: Sequence[tuple[Page, str, str]]) -> None:
    """For each page, a type and a name. Call inside a write."""
    links = [_new(*one) for one in dict.fromkeys(wanted)]
    sidetables.add_links(
        [(link.origin, str(link.type), link.name) for link in links], written=False
    )


def _new(origin: Page, link_type: str, name: str) -> Link:
    name = intake.line(name, "title", required=True)
    link_type = intake.choice(link_type, "link type", LinkType.values)
    return Link(origin=origin, type=link_type, name=name, key=names.key_of(name))


def _target(wiki: Wiki, origin: Page, ref: str, *, removed: bool = False) -> Page | None:
    needed = [Capability.WRITE, *[Capability.PIN] * origin.entry.is_standing]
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


def _by_hand(origin: Page, target: Page | None, name: str) -> QuerySet[Link]:
    links = Link.objects.filter(origin=origin, written=False, target=target)
    return links if target else links.filter(name__iexact=name)
