"""The tool for skills. Its docstring is what the agent reads, and costs it tokens."""

from aisquare_site.mcp import visits
from aisquare_site.mcp.entries import CAVEAT, PAGE_CHARS, Offset
from memory.core import framing
from memory.core.errors import AisquareError
from memory.skills import library
from memory.skills.bundles import MANIFEST

LISTED = 50


def skill(name: str = "", file: str = MANIFEST, offset: Offset = 0) -> str:
    """Read a skill (a how-to) by name. Other words search skills; none lists them."""
    seat = visits.seat()
    if not name.strip():
        return _listing(library.listed(seat.actor, seat.place))
    try:
        card = library.get(seat.actor, seat.place, name)
    except AisquareError:
        return _listing(library.found(seat.actor, seat.place, name))
    said, end = card.file(file).text(), offset + PAGE_CHARS
    library.use(seat.actor, card)
    lines = [CAVEAT, card.line]
    if others := [other.label for other in card.files() if other.path != file]:
        lines.append(f"Other files: {framing.inline(', '.join(others), 2_000)}")
    lines.append(f"  > {framing.quote(said[offset:end].rstrip())}")
    if end < len(said):
        lines.append(f"It goes on: call again with offset={end}.")
    return framing.frame(framing.MEMORY_TAG, lines)


def _listing(cards: list[library.Card]) -> str:
    if not cards:
        return "No skill has that name or those words."
    more = ["There are more: give words to search for."] * (len(cards) > LISTED)
    lines = [f"- {card.line}" for card in cards[:LISTED]]
    return framing.frame(framing.MEMORY_TAG, [CAVEAT, *lines, *more])
