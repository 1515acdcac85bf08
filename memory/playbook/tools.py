"""The tools for the playbook. Their docstrings are what the agent reads, and cost it tokens."""

from memory.access.roles import Capability
from memory.mcp import calls
from memory.mcp.formatting import Limit
from memory.mcp.registry import ADDS, READS, tool
from memory.playbook import advice, outcomes


@tool(READS)
def advise(task: str, limit: Limit = 10, history: bool = True) -> str:
    """Before a task: the rules, warnings and earlier work that bear on it."""
    here = calls.current_scope()
    found = advice.advise(
        here.actor, here.place, task, advice.AdviceOptions(limit, history=history)
    )
    return "\n".join([found.output, *found.degraded])


@tool(ADDS, needs=Capability.WRITE)
def outcome(result: str, ids: str, summary: str = "") -> str:
    """After a task: judge the rules you followed. result: success or failure. ids:
    comma-separated."""
    here = calls.current_scope()
    judged = outcomes.record(here.actor, here.place.project, result, [ids], summary)
    return "\n".join(one.line for one in judged)
