"""Reports whether an agent is installed, where it is connected, and what blocks its hooks."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any

from django.db.models import Exists, Max, OuterRef, Q

from aisquare_site.agents.adapters import connections, registry, versions
from aisquare_site.agents.adapters.base import Agent, ConnectionStatus, Target
from aisquare_site.agents.hooks.events import SESSION_START
from bus.models import Session
from bus.traces import commits
from memory.core import caller, git, text
from memory.core.errors import AisquareError
from memory.models import Injection
from memory.store import failures, location, schema


@dataclass
class AgentReport:
    """One agent's state, as `agents status` and `doctor` show it."""

    name: str
    detected: bool
    abilities: dict[str, bool]
    was_run: bool
    config_paths: list[str] = field(default_factory=list)
    connected: bool = False
    config_dirs: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    obstacles: list[str] = field(default_factory=list)
    last_fired_at: datetime | None = None
    version: str | None = None
    too_old_for: list[dict[str, str]] = field(default_factory=list)
    # Where the problems are.
    faulty: list[Target] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        shown = {name: value for name, value in vars(self).items() if name != "faulty"}
        return shown | {"last_fired_at": text.timestamp(self.last_fired_at)}


def report_on(agent: Agent, named_dir: str | None = None) -> AgentReport:
    """Return the agent's state in `named_dir`, or else in every folder that we know for it."""
    usual, recorded = agent.target(named_dir), connections.recorded(agent)
    targets = [usual] if named_dir else list(dict.fromkeys([usual, *recorded]))
    is_here = not agent.on_request and any(agent.detect(target.folder) for target in targets)
    result = AgentReport(agent.name, is_here, agent.abilities._asdict(), agent.was_run)
    for target in targets + ([] if named_dir else _in_this_project(agent, targets)):
        files = [None if target.project else agent.instructions(target.folder)]
        result.config_paths += [str(f) for f in (*files, *agent.files(target)) if f and f.exists()]
        try:
            has_files = agent.files(target)
            status = (
                connections.status(agent, target)
                if has_files
                else ConnectionStatus(target in recorded)
            )
        except AisquareError as problem:
            result.problems.append(problem.message)
            result.faulty.append(target)
            continue
        if status.connected:
            result.config_dirs.append(str(target.folder))
            result.problems += [f"{target.folder}: {problem}" for problem in status.problems]
            if status.problems:
                result.faulty.append(target)
            result.obstacles += [one for one in status.obstacles if one not in result.obstacles]
    result.connected = bool(result.config_dirs)
    result.detected |= agent.on_request and result.connected
    return result


def add_versions(reports: list[AgentReport]) -> None:
    """Note each client's version, and the features that it lacks. This may start the clients."""
    found = versions.installed(registry.get(report.name) for report in reports)
    for report in reports:
        if version := found.get(report.name):
            report.version, report.too_old_for = version, versions.shortfalls(report.name, version)


def last_fired() -> dict[str, datetime]:
    """Return, by agent, when a session that a hook registered was last seen."""
    with suppress(AisquareError, *failures.STORE_ERRORS):
        if location.exists():
            schema.ensure()
            briefed = Injection.objects.filter(session_id=OuterRef("pk"), trigger=SESSION_START)
            hooked = Session.objects.filter(Exists(briefed) | ~Q(transcript_path=""))
            fired = dict(hooked.values_list("agent").annotate(Max("last_seen_at")))
            return fired | ({"git": committed} if (committed := commits.latest_at()) else {})
    return {}


def project_root() -> Path:
    """Return the top of this checkout, where the settings that a team commits belong."""
    folder = caller.current().folder().resolve()
    repository = git.find(folder)
    root = repository.top if repository else folder
    if root == caller.current().user_home().resolve():
        message = "Your home folder is no project. Change to one, or leave out --project."
        raise AisquareError("not_a_project", message)
    return root


def _in_this_project(agent: Agent, known: list[Target]) -> list[Target]:
    with suppress(AisquareError):
        target = agent.target(project=project_root())
        return [] if any(target.folder == other.folder for other in known) else [target]
    return []
