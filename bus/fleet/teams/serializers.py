"""Describes a team, as JSON and as lines for a terminal."""

from collections.abc import Iterator

from bus.fleet.models import Fleet, FleetAgent
from bus.fleet.models.teams import AgentState
from bus.models import State
from bus.usage import tokens
from memory.cli import output
from memory.core import text
from memory.core.schema import Out, Timestamp


class FleetAgentOut(Out):
    name: str
    role: str
    client: str
    folder: str
    port: int | None
    state: str
    needs_you: bool
    trouble: str | None
    restarts: int
    tokens: int
    session_id: str | None


def fleet_agent(row: FleetAgent) -> FleetAgentOut:
    is_asking = bool(row.has_joined and row.session and row.session.state == State.ATTENTION)
    is_running = row.state == AgentState.RUNNING
    return {
        "name": row.name,
        "role": row.role,
        "client": row.client,
        "folder": row.folder,
        "port": row.port,
        "state": row.state,
        "needs_you": row.is_stuck or (is_running and is_asking),
        "trouble": row.trouble or None,
        "restarts": row.restarts,
        "tokens": tokens.of_sessions(row.session_ids).total if row.session_ids else 0,
        "session_id": row.session_id,
    }


class FleetOut(Out):
    id: str | None
    request: str | None
    root: str
    into: str
    check: str | None
    setup: str | None
    timeout: int
    review: bool
    tokens: int
    max_tokens: int | None
    held_because: str | None
    fallback: list[str]
    started_at: Timestamp | None
    agents: list[FleetAgentOut]


def fleet(row: Fleet, agents: list[FleetAgent]) -> FleetOut:
    return {
        "id": row.uid if row.pk else None,
        "request": row.request or None,
        "root": row.root,
        "into": row.into,
        "check": row.check_command or None,
        "setup": row.setup_command or None,
        "timeout": row.timeout,
        "review": row.needs_approval,
        "tokens": row.tokens,
        "max_tokens": row.max_tokens,
        "held_because": row.held_because or None,
        "fallback": row.fallback,
        "started_at": text.timestamp(row.started_at) if row.pk else None,
        "agents": [fleet_agent(agent) for agent in agents],
    }


def lines(team: FleetOut, included: list[str]) -> Iterator[str]:
    """Yield what the team was asked to do, and a line for each agent."""
    merges = f"into {team['into']}, when `{team['check']}` passes"
    if team["review"]:
        merges += " and you approve"
    budget = f" of {team['max_tokens']:,}" if team["max_tokens"] else ""
    more = f" and {len(included) - 5:,} more" if len(included) > 5 else ""
    yield from output.facts(
        [
            ("request", text.shorten(text.one_line(team["request"] or ""), 300)),
            ("merges", merges if team["check"] else "none, without --check"),
            ("setup", team["setup"]),
            ("copies", text.one_line(", ".join(included[:5])) + more),
            ("tokens", f"{team['tokens']:,}{budget}" if team["tokens"] or budget else ""),
            ("fallback", ", ".join(team["fallback"])),
        ]
    )
    yield from output.columns(
        (
            agent["name"],
            agent["client"],
            "NEEDS YOU" if agent["needs_you"] else agent["state"] if team["id"] else "",
            text.count(agent["tokens"], "token") if agent["tokens"] else "",
            f"port {agent['port']}" if agent["port"] else "",
            agent["folder"],
        )
        for agent in team["agents"]
    )
    yield from (f"{one['name']}: {one['trouble']}" for one in team["agents"] if one["trouble"])
    if team["held_because"]:
        yield f"{team['held_because']} No new task starts."
