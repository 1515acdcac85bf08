"""The tools for the playbook. Their docstrings are what the agent reads, and cost it tokens."""

from memory.mcp import calls
from memory.playbook import advice, outcomes
from memory.tools import Limit


def advise(task: str, limit: Limit = 10, history: bool = True) -> str:
    """Before a task: the rules, warnings and earlier work that bear on it."""
    ctx = calls.ctx()
    found = advice.advise(ctx.actor, ctx.place, task, advice.AdviceOptions(limit, history=history))
    return "\n".join([found.output, *found.degraded])


def outcome(result: str, ids: str, summary: str = "") -> str:
    """After a task: judge the rules you followed. result: success or failure. ids:
    comma-separated."""
    ctx = calls.ctx()
    judged = outcomes.record(ctx.actor, ctx.place.project, result, [ids], summary)
    return "\n".join(one.line for one in judged)
