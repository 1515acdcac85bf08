"""Finds what needs mending in a wiki: contradictions, broken links, orphans and stale pages."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated

from django.db.models import Q
from django.utils import timezone

from memory.core import text
from memory.core.schema import Out, described, one_of
from memory.projects import freshness
from memory.wiki import contradictions, graph, names, selectors
from memory.wiki.lookup import Wiki
from memory.wiki.models import FRESH_FOR, LinkType, PageType

RULES = (
    *("contradiction", "drift", "dangling", "ambiguous-wikilink", "wanted", "orphan"),
    *("source-without-page", "missing-from-index", "stale", "never-verified"),
)
RuleName = Annotated[str, one_of(RULES)]

# A rule, the key of the page at fault, and what is wrong.
_Fault = tuple[str, int, str]


class LintFindingOut(Out):
    kind: RuleName
    id: str
    title: str
    slug: str
    detail: str
    other: Annotated[
        dict[str, str] | None, described("The id and title of the page that says otherwise.")
    ]


class LintReportOut(Out):
    findings: list[LintFindingOut]
    counts: Annotated[dict[str, int], described("By rule, whatever `limit` and `offset` are.")]


@dataclass(frozen=True)
class LintFinding:
    kind: str
    page: selectors.PageCard
    detail: str
    other: selectors.PageCard | None = None

    def as_json(self) -> LintFindingOut:
        return {
            "kind": self.kind,
            "id": self.page.id,
            "title": self.page.title,
            "slug": self.page.slug,
            "detail": self.detail,
            "other": {"id": self.other.id, "title": self.other.title} if self.other else None,
        }


def check(wiki: Wiki, fresh_for: timedelta = FRESH_FOR) -> list[LintFinding]:
    """Return the findings in the order of `RULES`, which puts the most misleading first."""
    cards = {card.pk: card for card in selectors.cards(wiki.pages())}
    edges = graph.edges(wiki)
    faults = [
        *_link_faults(wiki),
        *_orphan_faults(cards, edges),
        *_age_faults(wiki, fresh_for),
        *_drift_faults(wiki),
    ]
    findings = [
        LintFinding(kind, cards[key], detail) for kind, key, detail in faults if key in cards
    ]
    settled = {frozenset([a, b]) for a, b, link_type in edges if link_type == LinkType.SUPERSEDES}
    for one in contradictions.among(wiki, settled):
        if one.page in cards and (other := cards.get(one.other)):
            detail = f"says {one.words!r}, but [[{other.title}]] says {one.other_words!r}"
            findings.append(LintFinding("contradiction", cards[one.page], detail, other))
    return sorted(dict.fromkeys(findings), key=lambda one: (RULES.index(one.kind), one.page.title))


def _link_faults(wiki: Wiki) -> Iterator[_Fault]:
    is_sound = Q(target__live=True, target__scope__in=wiki.scopes, ambiguous=False)
    # A source's text cannot be edited, so its broken links are not reported.
    links = wiki.links().exclude(is_sound).exclude(origin__type=PageType.SOURCE, written=True)
    for key, name, live, scope in links.values_list(
        "origin_id", "name", "target__live", "target__scope"
    ):
        if scope not in wiki.scopes:
            if not names.is_attachment(name):
                yield "wanted", key, f"links to [[{name}]], which nobody has written"
        elif not live:
            yield "dangling", key, f"links to [[{name}]], which was removed"
        else:
            yield "ambiguous-wikilink", key, f"[[{name}]] fits several pages; use a path or a slug"


def _orphan_faults(
    cards: dict[int, selectors.PageCard], edges: list[graph.Edge]
) -> Iterator[_Fault]:
    types = {key: card.type for key, card in cards.items()}
    for key in graph.unreached(types, edges):
        if types[key] == PageType.SOURCE:
            yield "source-without-page", key, "no page links to this source"
        elif types[key] not in graph.NEVER_ORPHANS:
            yield "orphan", key, "no page links here"
    if PageType.INDEX in types.values():
        listed = {to for origin, to, _ in edges if types.get(origin) == PageType.INDEX}
        for key in types.keys() - listed:
            if types[key] not in graph.NEVER_ORPHANS:
                yield "missing-from-index", key, "no index page lists it"


def _age_faults(wiki: Wiki, fresh_for: timedelta) -> Iterator[_Fault]:
    long_ago = timezone.now() - fresh_for
    pages = wiki.pages().exclude(type__in=graph.NEVER_ORPHANS)
    for key, moment in pages.filter(verified_at__lt=long_ago).values_list("pk", "verified_at"):
        yield "stale", key, f"last verified {moment and text.ago(moment)}"
    unverified = pages.filter(verified_at=None, entry__updated_at__lt=long_ago)
    for key, moment in unverified.values_list("pk", "entry__updated_at"):
        yield "never-verified", key, f"written {text.ago(moment)}, and not verified since"


def _drift_faults(wiki: Wiki) -> Iterator[_Fault]:
    tied = wiki.entries().filter(status="active").exclude(tied_to=[])
    entries = list(tied.exclude(page__type=PageType.SOURCE).defer("text"))
    freshness.look(entries, wiki.place)
    return (("drift", entry.pk, entry.stale_reason) for entry in entries if entry.stale_reason)
