"""Turns the options of `team start` into a team that can run, without changing anything."""

import socket
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bus import envvars
from bus.fleet import worktrees
from bus.fleet.merging import targets
from bus.fleet.models import Fleet, FleetAgent
from bus.fleet.teams import clients, prompts, tmux
from memory.core import caller, git, intake, limits, text
from memory.core.errors import AisquareError

ROLES = ("planner", "coder", "runner")
DEFAULT_CODERS = 2
MAX_CODERS = 32
# It becomes one argument of the client, and Linux takes 128 KB.
REQUEST_CHARS = 20_000
PORTS = range(4100, 5000)


@dataclass(frozen=True)
class TeamOptions:
    """What the person typed. An empty value was not given."""

    request: str = ""
    coders: int | None = None
    agents: Sequence[str] = ()
    check: str = ""
    setup: str = ""
    into: str = ""
    review: bool = False
    max_tokens: int | None = None
    fallback: Sequence[str] = ()
    timeout: int | None = None


@dataclass
class TeamPlan:
    """A team's rows, which may be unsaved, and the ignored files that its worktrees get."""

    fleet: Fleet
    agents: list[FleetAgent]
    included: list[str]

    @property
    def clients(self) -> list[str]:
        return list(dict.fromkeys([*(agent.client for agent in self.agents), *self.fleet.fallback]))


def repository_here() -> git.GitRepository:
    """Return the caller's checkout. Raise AisquareError if a team cannot start from it."""
    repository = git.find(caller.current().folder().resolve())
    if repository is None or repository.top == repository.git_dir:
        message = "A team needs a git checkout for its worktrees. Run `git init`, and commit."
        raise AisquareError("not_a_project", message)
    if not repository.head():
        message = "This branch has no first commit to make worktrees from. Commit something."
        raise AisquareError("invalid_state", message)
    if repository.top.is_relative_to(worktrees.home()):
        message = f"This is an agent's worktree. Start the team in {repository.principal}."
        raise AisquareError("invalid_state", message)
    if worktrees.home().is_relative_to(repository.top):
        message = (
            f"The worktrees would be inside this checkout, in {worktrees.home()}. "
            "Set AISQUARE_HOME to a folder outside it."
        )
        raise AisquareError("invalid_state", message)
    return repository


def make(options: TeamOptions, taken_ports: Collection[int] = ()) -> TeamPlan:
    """Return a new team. Raise AisquareError for a bad option, or for anything that is missing."""
    tmux.require()
    repository = repository_here()
    fleet = Fleet(
        root=str(repository.top),
        request=request_of(options),
        into=targets.find(repository, options.into).name,
        check_command=command_of(options.check, "check"),
        setup_command=command_of(options.setup, "setup command"),
        timeout=options.timeout or limits.CHECK_SECONDS,
        needs_approval=options.review,
        max_tokens=options.max_tokens,
        fallback=fallback_of(options),
    ).with_new_id()
    if options.review and not fleet.check_command:
        message = "--review holds back merges, and nothing is merged without --check. Give both."
        raise AisquareError("invalid_value", message)
    ports, agents = _free_ports(taken_ports), []
    for name, client in line_up(options.coders or DEFAULT_CODERS, options.agents).items():
        agent = FleetAgent(fleet=fleet, name=name, role=name.partition("-")[0], client=client)
        if agent.role == "planner":
            agent.folder, agent.prompt = fleet.root, prompts.request(fleet)
        else:
            agent.folder, agent.port = str(worktrees.folder_for(repository) / name), next(ports)
        agents.append(agent.with_new_id())
    return checked(fleet, agents)


def checked(fleet: Fleet, agents: list[FleetAgent]) -> TeamPlan:
    """Return the plan of these rows. Raise AisquareError if its agents could not work."""
    if not envvars.waking_wanted():
        fix = "Unset AISQUARE_WAKE, or run `aisquare config set wake.enabled true`."
        raise AisquareError("invalid_state", f"Waking is off, so no agent would get work. {fix}")
    if problem := missing_target(fleet):
        raise AisquareError("not_found", problem, fleet.into)
    plan = TeamPlan(fleet, agents, worktrees.included(Path(fleet.root)))
    for name in plan.clients:
        clients.CLIENTS[name].require_installed()
    return plan


def missing_target(fleet: Fleet) -> str:
    """Say what to do if the team's branch has been renamed or deleted, or return ""."""
    repository = git.find(Path(fleet.root))
    if repository is None or targets.TargetBranch(repository, fleet.into).exists():
        return ""
    fix = "Bring it back, or run `aisquare team stop` and start a team with another --into."
    return f"The team's branch {fleet.into} is gone. {fix}"


def request_of(options: TeamOptions) -> str:
    return intake.prose(options.request, "request", most=REQUEST_CHARS)


def fallback_of(options: TeamOptions) -> list[str]:
    return list(dict.fromkeys(map(clients.named, options.fallback)))


def command_of(typed: str, what: str) -> str:
    intake.refuse_secret(typed, what, "Name a variable instead.", most=limits.PATH_CHARS)
    return typed.strip()


def line_up(coders: int, choices: Sequence[str]) -> dict[str, str]:
    """Return each agent's name and client.

    A choice is for a role or for one agent. Several for `coder` are dealt out in turn.
    """
    if coders > MAX_CODERS:
        message = f"A team has at most {MAX_CODERS} coders. Give a smaller --coders."
        raise AisquareError("invalid_value", message)
    names = ["planner", *(f"coder-{number + 1}" for number in range(coders)), "runner"]
    chosen: dict[str, list[str]] = {}
    for choice in choices:
        who, has_client, client = choice.partition("=")
        if not has_client:
            shown = text.one_line(choice)[:50]
            message = f"--agent {shown!r} names no role. Write it as in `--agent coder=codex`."
            raise AisquareError("invalid_value", message)
        who = intake.choice(who, "role or agent", dict.fromkeys([*ROLES, *names]))
        chosen.setdefault(who, []).extend(map(clients.named, client.split(",")))
    for who, named in chosen.items():
        if len(set(named)) > (coders if who == "coder" else 1):
            message = f"--agent gives {who} more clients than it has agents. Name fewer."
            raise AisquareError("invalid_value", message)
    dealt = chosen.get("coder", [clients.DEFAULT])
    usual = [clients.DEFAULT, *(dealt[n % len(dealt)] for n in range(coders)), clients.DEFAULT]
    return {name: chosen.get(name, [one])[0] for name, one in zip(names, usual, strict=True)}


def _free_ports(taken: Collection[int]) -> Iterator[int]:
    for port in PORTS:
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        if port not in taken:
            yield port
    message = f"No port from {PORTS[0]} to {PORTS[-1]} is free. Stop a team or a server."
    raise AisquareError("invalid_state", message)
