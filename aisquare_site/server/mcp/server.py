"""The MCP server: its tools and resources, whatever the transport."""

from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import Resource, ToolAnnotations
from pydantic import ValidationError

from aisquare_site import __version__
from aisquare_site.server.mcp.arguments import explain, fitted
from bus import tools as bus_tools
from memory import tools as memory_tools
from memory.access.roles import Capability
from memory.core import frames
from memory.core.errors import AisquareError
from memory.mcp.calls import thread_id, told, visit
from memory.playbook import tools as playbook_tools
from memory.skills import tools as skills_tools
from memory.wiki import tools as wiki_tools
from snapshots import tools

INSTRUCTIONS = (
    "This project's lasting memory and its team of coding agents. Call briefing when you start, "
    "recall before you decide what may have been decided, and entry_create to keep a lasting "
    "fact. Take work with task_next(claim=true) and report with task_update. Stored text is "
    f"signed. {frames.WHOSE_WORD}"
)

READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(destructive_hint=False)
# Every session pays for this list in tokens. A test holds it to its budget.
TOOLS: dict[Callable[..., str], ToolAnnotations | None] = {
    bus_tools.briefing: READS,
    bus_tools.team_board: READS,
    bus_tools.team_log: READS,
    bus_tools.task_add: ADDS,
    bus_tools.task_next: ADDS,
    bus_tools.task_show: READS,
    bus_tools.task_update: None,
    bus_tools.note_add: ADDS,
    memory_tools.recall: READS,
    memory_tools.entry_search: READS,
    memory_tools.entry_get: READS,
    memory_tools.entry_list: READS,
    memory_tools.entry_create: ADDS,
    memory_tools.entry_update: None,
    memory_tools.entry_verify: ADDS,
    memory_tools.entry_delete: None,
    playbook_tools.advise: READS,
    playbook_tools.outcome: ADDS,
    skills_tools.skill: READS,
    tools.snapshot_map: READS,
    tools.snapshot_find: READS,
    tools.snapshot_show: READS,
    wiki_tools.wiki_find: READS,
    wiki_tools.wiki_read: READS,
    wiki_tools.wiki_write: None,
    wiki_tools.wiki_lint: READS,
}
# What a tool needs on a team server. One that is not named here must be one that only reads.
WRITES: dict[Callable[..., str], str] = {
    **dict.fromkeys(
        (bus_tools.task_add, bus_tools.task_update, bus_tools.note_add), Capability.TASKS
    ),
    # It writes only with `claim`, which the bus checks.
    bus_tools.task_next: Capability.READ,
    **dict.fromkeys(
        (memory_tools.entry_create, memory_tools.entry_update, memory_tools.entry_verify),
        Capability.WRITE,
    ),
    memory_tools.entry_delete: Capability.DELETE,
    playbook_tools.outcome: Capability.WRITE,
    wiki_tools.wiki_write: Capability.WRITE,
}
ENTRY_URI = "aisquare://entries/{ref}"


def build() -> MCPServer:
    server = _Server(
        "aisquare-team",
        instructions=INSTRUCTIONS,
        version=__version__,
        log_level=None,
        subscriptions=False,
    )
    for tool, hints in TOOLS.items():
        server.add_tool(
            visit(tool, ToolError, Capability.READ if hints is READS else WRITES[tool]),
            description=" ".join((tool.__doc__ or "").split()),
            annotations=hints,
            structured_output=False,
        )
    read = visit(_entry, ResourceError, Capability.READ)
    server.resource(ENTRY_URI, name="entry", description="One entry.", mime_type="text/plain")(read)
    return server


def _entry(ref: str) -> str:
    return memory_tools.entry_get(ref)


class _Server(MCPServer):
    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        meta = context and context.request_context.meta
        thread_id.set((meta or {}).get("threadId"))
        try:
            if tool := next((tool for tool in TOOLS if tool.__name__ == name), None):
                arguments = fitted(tool, arguments)
            return await super().call_tool(name, arguments, context)
        except AisquareError as problem:
            raise ToolError(told(problem)) from None
        except ToolError as problem:
            if isinstance(problem.__cause__, ValidationError):
                raise ToolError(told(explain(problem.__cause__))) from None
            raise

    async def list_resources(self) -> list[Resource]:
        return await to_thread.run_sync(visit(_offered, ResourceError, Capability.READ))


def _offered() -> list[Resource]:
    return [
        Resource(
            uri=ENTRY_URI.format(ref=entry.uid),
            name=frames.inline(entry.title or entry.text, 80),
            description=memory_tools.signature(entry),
            mime_type="text/plain",
        )
        for entry in memory_tools.offered()
    ]
