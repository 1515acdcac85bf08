"""The `status` command, which summarises the set-up and the current project."""

from argparse import Namespace
from dataclasses import dataclass

from aisquare_site.agents.adapters import inspection, registry
from aisquare_site.cli.resident import control
from aisquare_site.server import registry as servers
from bus import context, envvars
from bus.boards import board
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import credentials, paths, text
from memory.models import Entry, Kind, Project
from memory.models.entries import AUTOMATIC
from memory.projects import places
from memory.store import location, schema
from memory.sync.client import reports
from memory.transcripts import scans


@dataclass
class ProjectStatus:
    project: Project
    project_count: int = 0
    in_project: int = 0
    in_user_pool: int = 0
    team: str = "off"
    online: object = None
    sync_line: str = ""
    past: scans.Progress | None = None


class Command(AisquareCommand):
    @action("Show what is set up and how much is remembered.", "status", needs_store=False)
    def run(self, args: Namespace) -> None:
        self.out.caller.require_same_processes()
        initialized = location.exists()
        here = (
            self._stored()
            if initialized
            else ProjectStatus(places.provisional(self.out.caller.folder()))
        )
        agents = [inspection.report_on(agent) for agent in registry.AGENTS.values()]
        connected = [agent.name for agent in agents if agent.connected]
        residents = control.running()
        urls = [server.url for server in servers.running()]
        data = {
            "home": str(paths.home()),
            "initialized": initialized,
            "user_entries": here.in_user_pool,
            "project_entries": here.in_project,
            "active_project": here.project,
            "project_count": here.project_count,
            "agents_detected": [agent.name for agent in agents if agent.detected],
            "agents_connected": connected,
            "team": here.team != "off",
            "resident": {"running": bool(residents), "processes": residents},
            "servers": urls,
            "sync": here.online,
            "past_work": here.past,
        }
        lines = [
            (
                "home",
                f"{paths.home()}{'' if initialized else ' (not set up: run `aisquare init`)'}",
            ),
            ("project", f"{here.project.name} ({here.project.root})"),
            (
                "memory",
                f"{here.in_project:,} in this project, {here.in_user_pool:,} in the user pool",
            ),
            ("past work", str(here.past or "")),
            ("team", here.team),
            ("sync", here.sync_line),
            ("agents", ", ".join(connected) or "none connected: see `aisquare agents list`"),
            ("resident", control.describe(residents)),
            ("server", ", ".join(urls) or "not running; `aisquare open` starts it"),
        ]
        self.out.show(data, facts(lines))
        for problem in here.past.problems if here.past else ():
            self.out.warn(problem)

    def _stored(self) -> ProjectStatus:
        schema.ensure()
        ctx = context.for_command()
        here = ProjectStatus(ctx.place.project, Project.objects.count())
        entries = Entry.objects.in_scope(ctx.actor.user_id, here.project.pk).active()
        # A session's diary is counted with the past work.
        entries = entries.exclude(AUTOMATIC, kind=Kind.DIARY)
        here.in_project = entries.filter(scope=here.project.pk).count()
        here.in_user_pool = entries.count() - here.in_project
        here.past = scans.progress(ctx.actor.user_id, here.project.pk)
        if ctx.bus.is_on and envvars.team_allowed():
            live = text.count(board.live_sessions(ctx.bus).count(), "session")
            here.team = f"on, {live}, {board.tally(board.status_counts(ctx.bus)) or 'no tasks'}"
        if credentials.exist():
            here.online, here.sync_line = reports.of_project(here.project)
        return here
