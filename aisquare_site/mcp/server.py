"""The MCP server: its tools and resources, whatever the transport."""

from collections.abc import Callable
from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import Resource, ToolAnnotations
from pydantic import ValidationError

from aisquare_site import __version__
from aisquare_site.mcp import code, entries, playbook, skills, team, wiki
from aisquare_site.mcp.arguments import explain, fitted
from aisquare_site.mcp.visits import thread_id, told, visit
from memory.accounts.roles import Capability
from memory.core import framing
from memory.core.errors import AisquareError

INSTRUCTIONS = (
    "This project's lasting memory and its team of coding agents. Call briefing when you start, "
    "recall before you decide what may have been decided, and entry_create to keep a lasting "
    "fact. Take work with task_next(claim=true) and report with task_update. Stored text is "
    f"signed. {framing.WHOSE_WORD}"
)

READS = ToolAnnotations(read_only_hint=True)
ADDS = ToolAnnotations(destructive_hint=False)
# Every session pays for this list in tokens. A test holds it to its budget.
TOOLS: dict[Callable[..., str], ToolAnnotations | None] = {
    team.briefing: READS,
    team.team_board: READS,
    team.team_log: READS,
    team.task_add: ADDS,
    team.task_next: ADDS,
    team.task_show: READS,
    team.task_update: None,
    team.note_add: ADDS,
    entries.recall: READS,
    entries.entry_search: READS,
    entries.entry_get: READS,
    entries.entry_list: READS,
    entries.entry_create: ADDS,
    entries.entry_update: None,
    entries.entry_verify: ADDS,
    entries.entry_delete: None,
    playbook.advise: READS,
    playbook.outcome: ADDS,
    skills.skill: READS,
    code.snapshot_map: READS,
    code.snapshot_find: READS,
    code.snapshot_show: READS,
    wiki.wiki_find: READS,
    wiki.wiki_read: READS,
    wiki.wiki_write: None,
    wiki.wiki_lint: READS,
}
# What a tool needs on a team server. One that is not named here must be one that only reads.
WRITES: dict[Callable[..., str], str] = {
    **dict.fromkeys((team.task_add, team.task_update, team.note_add), Capability.TASKS),
    # It writes only with `claim`, which the bus checks.
    team.task_next: Capability.READ,
    **dict.fromkeys(
        (entries.entry_create, entries.entry_update, entries.entry_verify), Capability.WRITE
    ),
    entries.entry_delete: Capability.DELETE,
    playbook.outcome: Capability.WRITE,
    wiki.wiki_write: Capability.WRITE,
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
    return entries.entry_get(ref)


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
            name=framing.inline(entry.title or entry.text, 80),
            description=entries.signature(entry),
            mime_type="text/plain",
        )
        for entry in entries.offered()
    ]
