from argparse import Namespace

from aisquare_site.agents import inspection, registry
from aisquare_site.health import processes
from aisquare_site.resident import control
from aisquare_site.server import registry as servers
from bus import board, envvars, seats
from memory import projects
from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import credentials, paths, text
from memory.models import Entry, Project
from memory.store import location, schema


class Command(AisquareCommand):
    @action("Show what is set up and how much is remembered.", "status", needs_store=False)
    def run(self, args: Namespace) -> None:
        initialized = location.exists()
        in_user_pool = in_project = project_count = 0
        team, online, sync_line = "off", None, ""
        if initialized:
            schema.ensure()
            seat = seats.for_command()
            project, project_count = seat.place.project, Project.objects.count()
            entries = Entry.objects.in_scope(seat.actor.user_id, project.pk).active()
            in_project = entries.filter(scope=project.pk).count()
            in_user_pool = entries.count() - in_project
            if seat.bus.is_on and envvars.team_allowed():
                live = text.count(board.live_sessions(seat.bus).count(), "session")
                team = f"on, {live}, {board.tally(board.status_counts(seat.bus)) or 'no tasks'}"
            if credentials.exist():
                self.out.caller.require_own_process()
                from aisquare_site.sync.client import reporting

                online, sync_line = reporting.of_project(project)
        else:
            project = projects.provisional(self.out.caller.folder())
        agents = [inspection.standing(agent) for agent in registry.AGENTS.values()]
        connected = [agent.name for agent in agents if agent.connected]
        residents = control.running()
        urls = [server.url for server in servers.running()]
        data = {
            "home": str(paths.home()),
            "initialized": initialized,
            "user_entries": in_user_pool,
            "project_entries": in_project,
            "active_project": project,
            "project_count": project_count,
            "agents_detected": [agent.name for agent in agents if agent.detected],
            "agents_connected": connected,
            "team": team != "off",
            "resident": {"running": bool(residents), "processes": residents},
            "servers": urls,
            "sync": online,
        }
        lines = [
            (
                "home",
                f"{paths.home()}{'' if initialized else ' (not set up: run `aisquare init`)'}",
            ),
            ("project", f"{project.name} ({project.root})"),
            ("memory", f"{in_project:,} in this project, {in_user_pool:,} in the user pool"),
            ("team", team),
            ("sync", sync_line),
            ("agents", ", ".join(connected) or "none connected: see `aisquare agents list`"),
            ("resident", processes.describe_residents(residents)),
            ("server", ", ".join(urls) or "not running; `aisquare open` starts it"),
        ]
        self.out.show(data, facts(lines))
