"""Builds the MCP server from the installed apps' tools, for either transport."""

from typing import Any

from anyio import to_thread
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ResourceError, ToolError
from mcp.types import Resource, ToolAnnotations
from pydantic import ValidationError

from aisquare_site import __version__
from aisquare_site.server.mcp.arguments import explain, fitted
from aisquare_site.server.mcp.execution import error_text, guarded
from aisquare_site.tools import entry_get
from memory import tools as memory_tools
from memory.access.roles import Capability
from memory.core import frames
from memory.core.errors import AisquareError
from memory.mcp import calls, formatting, registry

INSTRUCTIONS = (
    "This project's lasting memory and its team of coding agents. Call briefing when you start, "
    "recall before you decide what may have been decided, and entry_create to keep a lasting "
    "fact. Take work with task_next(claim=true) and report with task_update. Stored text is "
    f"signed. {frames.WHOSE_WORD}"
)

ENTRY_URI = "aisquare://entries/{ref}"


def build() -> MCPServer:
    server = _Server(
        "aisquare-team",
        instructions=INSTRUCTIONS,
        version=__version__,
        log_level=None,
        subscriptions=False,
    )
    # Every session pays for this list in tokens. A test holds it to its budget.
    server.tools = registry.installed()
    for tool in server.tools.values():
        server.add_tool(
            guarded(tool.function, ToolError, tool.needs),
            description=" ".join((tool.function.__doc__ or "").split()),
            annotations=ToolAnnotations.model_validate(tool.hints) if tool.hints else None,
            structured_output=False,
        )
    read = guarded(_entry, ResourceError, Capability.READ)
    server.resource(ENTRY_URI, name="entry", description="One entry.", mime_type="text/plain")(read)
    return server


def _entry(ref: str) -> str:
    return entry_get(ref)


class _Server(MCPServer):
    tools: dict[str, registry.Tool]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        meta = context and context.request_context.meta
        calls.thread_id.set((meta or {}).get("threadId"))
        try:
            if tool := self.tools.get(name):
                arguments = fitted(tool.function, arguments)
            return await super().call_tool(name, arguments, context)
        except AisquareError as problem:
            raise ToolError(error_text(problem)) from None
        except ToolError as problem:
            if isinstance(problem.__cause__, ValidationError):
                raise ToolError(error_text(explain(problem.__cause__))) from None
            raise

    async def list_resources(self) -> list[Resource]:
        return await to_thread.run_sync(guarded(_offered, ResourceError, Capability.READ))


def _offered() -> list[Resource]:
    return [
        Resource(
            uri=ENTRY_URI.format(ref=entry.uid),
            name=frames.inline(entry.heading or entry.text, 80),
            description=formatting.signature(entry),
            mime_type="text/plain",
        )
        for entry in memory_tools.offered()
    ]
