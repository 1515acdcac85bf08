"""The MCP tools that draw on several apps. Their docstrings are what the agent reads."""

from contextlib import suppress

from aisquare_site.agents.briefing import compose, handoff, previews
from aisquare_site.agents.recall import selectors
from bus import events
from bus.mcp import sessions
from bus.models import Event
from memory.core import frames
from memory.core.errors import AisquareError
from memory.mcp import formatting
from memory.mcp.registry import READS, tool
from memory.projects import freshness, traffic
from memory.tools import find_entry

TOOLS_NOTE = (
    "For the `aisquare …` commands below, use the tools: task_add, task_next, task_update, "
    "task_show, note_add, team_board, entry_create, entry_search, entry_get."
)


@tool(READS)
def briefing() -> str:
    """Start here: your role, claims and messages, the standing rules, and what is remembered."""
    ctx = previews.as_if(sessions.context())
    composed = compose.briefing(ctx, warning=TOOLS_NOTE)
    compose.record_if_free(ctx, composed, "mcp")
    return composed.text


@tool(READS)
def recall(query: str) -> str:
    """Search memory and the team's notes and decisions, by words or a whole question."""
    ctx = sessions.context()
    found = selectors.recall(ctx, query)
    traffic.record_lookup(ctx, "recall", (one.entry for one in found.results))
    return frames.frame(frames.MEMORY_TAG, [found.output])


@tool(READS)
def entry_get(ref: str, offset: formatting.Offset = 0) -> str:
    """Read an entry or past session whole. ref is its id, or either end of it."""
    if ref.startswith(f"{Event.ID_TYPE}_"):
        event = events.get(sessions.team_context().bus, ref)
        opening = [formatting.CAVEAT, frames.inline(event.headline)]
        return formatting.paged(opening, event.text, offset)
    ctx = sessions.context()
    try:
        entry = find_entry(ctx, ref)
    except AisquareError as problem:
        if problem.code == "not_found":
            # Hand-offs and precedents name sessions, and a sandboxed agent cannot run the command.
            with suppress(AisquareError):
                return handoff.on_request(ctx, ref).whole()
        raise
    freshness.look([entry], ctx.place)
    if not offset:
        traffic.record_lookup(ctx, "read by its id", [entry])
    return formatting.whole_entry(entry, offset)
