"""Walks the links between active pages, in either direction."""

from collections import Counter
from collections.abc import Collection, Iterator
from typing import NamedTuple

from django.db.models import QuerySet

from memory.core import intake
from memory.core.iterables import batches
from memory.wiki import selectors, serializers
from memory.wiki.lookup import Wiki
from memory.wiki.models import Link, LinkType, Page, PageType

OUT, IN = "out", "in"
NEVER_ORPHANS = (PageType.INDEX, PageType.SOURCE)


class LinkStep(NamedTuple):
    """Records how a page was reached: from which page, by what link, in which direction."""

    start: int
    type: str
    direction: str


Edge = tuple[int, int, str]


def related(
    wiki: Wiki, page: Page, depth: int = 1, limit: int = 50, link_type: str | None = None
) -> list[serializers.NeighbourOut]:
    """Return the pages within `depth` links, nearest first.

    The walk stops at an index page, which links to everything. `link_type` may name several types,
    separated by commas.
    """
    links = Link.objects.all()
    if link_type:
        types = [intake.choice(one, "link type", LinkType.values) for one in link_type.split(",")]
        links = links.filter(type__in=types)
    walk, reached = _Walk(wiki, page.pk, links), list[tuple[int, int]]()
    for distance in range(1, depth + 1):
        if len(reached) >= limit or not walk.frontier:
            break
        reached += [(key, distance) for key in walk.advance()]
    cards = selectors.cards_by_key([page.pk, *(key for key, _ in reached[:limit])])
    return [
        {
            **_reached_page(cards[key], walk.steps[key]),
            "distance": distance,
            "via": cards[walk.steps[key].start].title,
        }
        for key, distance in reached[:limit]
    ]


def path(wiki: Wiki, start: Page, end: Page) -> list[serializers.ReachedPageOut]:
    """Return a shortest chain of pages from `start` to `end`, or an empty list.

    The search runs from both ends at once.
    """
    ahead, behind = (_Walk(wiki, page.pk, Link.objects.all()) for page in (start, end))
    meeting = start.pk if start.pk == end.pk else None
    while meeting is None and ahead.frontier and behind.frontier:
        near, far = sorted([ahead, behind], key=lambda walk: len(walk.frontier))
        near.advance()
        # Only the two ends may be an index.
        ends = [far.root] if far.root in near.steps else []
        meeting = next(iter(ends or (key for key in near.frontier if key in far.steps)), None)
    if meeting is None:
        return []
    chain: list[tuple[int, LinkStep | None]] = [
        (start.pk, None),
        *reversed(ahead.back_from(meeting)),
    ]
    for key, step in behind.back_from(meeting):
        chain.append((step.start, LinkStep(key, step.type, IN if step.direction == OUT else OUT)))
    cards = selectors.cards_by_key(key for key, _ in chain)
    return [_reached_page(cards[key], step) for key, step in chain]


def edges(wiki: Wiki) -> list[Edge]:
    """Return each link between two pages once, however often it is written."""
    links = wiki.links().filter(target__live=True, target__scope__in=wiki.scopes)
    rows = links.values_list("origin_id", "target_id", "type")
    return [edge for edge in dict.fromkeys(rows) if edge[0] != edge[1]]


def unreached(types: dict[int, str], links: list[Edge]) -> set[int]:
    """Return the pages that only an index links to, or that nothing does."""
    return types.keys() - {to for origin, to, _ in links if types.get(origin) != PageType.INDEX}


def overview(wiki: Wiki, limit: int = 10, *, whole: bool = False) -> serializers.GraphOut:
    """Return the wiki's counts, hubs and orphans, and with `whole` every node and edge."""
    cards = {card.pk: card for card in selectors.cards(wiki.pages().order_by("title"))}
    links = [edge for edge in edges(wiki) if edge[0] in cards and edge[1] in cards]
    outbound, inbound = Counter(edge[0] for edge in links), Counter(edge[1] for edge in links)
    orphans = unreached({key: card.type for key, card in cards.items()}, links)

    def node(key: int) -> serializers.GraphNodeOut:
        return {**cards[key].as_dict(), "inbound": inbound[key], "outbound": outbound[key]}

    ranked = [key for key, _ in (inbound + outbound).most_common()]
    found: serializers.GraphOut = {
        "pages": len(cards),
        "links": len(links),
        "hubs": [node(k) for k in [k for k in ranked if cards[k].type != PageType.INDEX][:limit]],
        "orphans": [node(k) for k in cards if k in orphans and cards[k].type not in NEVER_ORPHANS],
    }
    if whole:
        found["nodes"] = list(map(node, cards))
        found["edges"] = [{"from": cards[a].id, "to": cards[b].id, "type": t} for a, b, t in links]
    return found


def _reached_page(card: selectors.PageCard, step: LinkStep | None) -> serializers.ReachedPageOut:
    link, direction = (step.type, step.direction) if step else (None, None)
    return {**card.as_dict(), "link": link, "direction": direction}


class _Walk:
    """Searches breadth first from one page."""

    def __init__(self, wiki: Wiki, root: int, links: QuerySet[Link]) -> None:
        self.root, self.frontier = root, [root]
        self.steps: dict[int, LinkStep] = {}
        self._links, self._scopes = links, wiki.scopes

    def advance(self) -> list[int]:
        """Go one link further, and return the pages that are newly reached."""
        reached, onward = [], []
        for key, page_type, step in self._neighbours(self.frontier):
            if key != self.root and key not in self.steps:
                self.steps[key] = step
                reached.append(key)
                if page_type != PageType.INDEX:
                    onward.append(key)
        self.frontier = onward
        return reached

    def back_from(self, key: int) -> list[tuple[int, LinkStep]]:
        """Return the steps that lead from a reached page back to the root."""
        trail = []
        while key != self.root:
            trail.append((key, self.steps[key]))
            key = self.steps[key].start
        return trail

    def _neighbours(self, keys: Collection[int]) -> Iterator[tuple[int, str, LinkStep]]:
        """Yield the neighbours of these pages.

        Python checks the far end of each link, because with that as a filter SQLite would start
        from every page.
        """
        for direction, near, far in ((OUT, "origin", "target"), (IN, "target", "origin")):
            of_far = (f"{far}__{name}" for name in ("type", "live", "scope"))
            columns = (f"{near}_id", "type", f"{far}_id", *of_far)
            for batch in batches(keys):
                rows = self._links.filter(**{f"{near}_id__in": batch}).values_list(*columns)
                for start, link_type, key, page_type, live, scope in rows.order_by("written", "pk"):
                    if live and scope in self._scopes:
                        yield key, page_type, LinkStep(start, link_type, direction)
