"""The MCP tool for skills. Its docstring is what the agent reads, and costs it tokens."""

from memory.core import frames
from memory.core.errors import AisquareError
from memory.exchange.bundles import MANIFEST
from memory.mcp import calls
from memory.mcp.formatting import CAVEAT, PAGE_CHARS, Offset
from memory.mcp.registry import READS, tool
from memory.skills import selectors, services

LISTED = 50


@tool(READS)
def skill(name: str = "", file: str = MANIFEST, offset: Offset = 0) -> str:
    """Read a skill (a how-to) by name. Other words search skills; none lists them."""
    here = calls.current_scope()
    if not name.strip():
        return _listing(selectors.listed(here.actor, here.place))
    try:
        card = selectors.get(here.actor, here.place, name)
    except AisquareError:
        return _listing(selectors.found(here.actor, here.place, name))
    said, end = card.file(file).text(), offset + PAGE_CHARS
    services.use(here.actor, card)
    lines = [CAVEAT, card.line]
    if others := [other.label for other in card.files() if other.path != file]:
        lines.append(f"Other files: {frames.inline(', '.join(others), 2_000)}")
    lines.append(f"  > {frames.quote(said[offset:end].rstrip())}")
    if end < len(said):
        lines.append(f"It goes on: call again with offset={end}.")
    return frames.frame(frames.MEMORY_TAG, lines)


def _listing(cards: list[selectors.SkillCard]) -> str:
    if not cards:
        return "No skill has that name or those words."
    more = ["There are more: give words to search for."] if len(cards) > LISTED else []
    lines = [f"- {card.line}" for card in cards[:LISTED]]
    return frames.frame(frames.MEMORY_TAG, [CAVEAT, *lines, *more])
