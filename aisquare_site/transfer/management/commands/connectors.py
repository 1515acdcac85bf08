"""The `connectors` command, which adds, lists, runs and removes connectors."""

from argparse import Namespace
from collections.abc import Iterator

from django.utils import timezone

from aisquare_site.transfer.connectors import runner, services
from aisquare_site.transfer.connectors.kinds import KINDS
from aisquare_site.transfer.models import Connector
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.cli.several import Several
from memory.core import text
from memory.core.parsers import dateparse
from memory.projects import places, scope

ONE = Arg("name", nargs="?", metavar="NAME", help="By default, all of this project's.")
ALL = flag("--all", help="Those of every project.")
NONE_YET = "No connectors yet. Add one, as with `aisquare connectors add markdown docs`."
OPTIONS = {option for kind in KINDS.values() for option in kind.options}


class Command(AisquareCommand):
    help = "Keep docs, git history and GitHub issues flowing into memory."

    @action(
        "Follow a source, and read it now.\n\n"
        "  markdown FOLDER      docs and decision records\n"
        "  git [FOLDER]         commit messages; by default this repository's\n"
        "  github [OWNER/NAME]  issues; by default those of this repository's remote",
        "connectors add markdown docs --every 30m",
        Arg("kind", metavar="KIND", help=f"One of {', '.join(KINDS)}."),
        Arg("target", nargs="?", metavar="SOURCE", help="The folder or the repository."),
        Arg("--name", default="", help="What to call it (default: its kind)."),
        Arg("--every", default="1h", metavar="SPAN", help="How often: 30m, 2h, 7d… (default 1h)."),
        Arg("--branch", help="git: only this branch (default: every local one)."),
        Arg("--api-url", metavar="URL", help="github: the API of a GitHub Enterprise server."),
        Arg("--token-file", metavar="FILE", help="github: a 0600 file, in place of GITHUB_TOKEN."),
    )
    def add(self, args: Namespace) -> int:
        here, every = scope.resolve(), dateparse.span(args.every)
        options = {name: value for name in OPTIONS if (value := getattr(args, name))}
        connector = services.add(
            here.actor, here.place, args.kind, args.target, options, every=every, name=args.name
        )
        self.out.hint(f"Added {connector.name}, to run every {_every(connector)}. Reading it…")
        self._run(connector)
        self.out.confirm(connector, _ran(connector))
        return int(bool(connector.error))

    @action("List the connectors and their health.", "connectors list", ALL)
    def list_(self, args: Namespace) -> None:
        found = _chosen(None, args.all)
        width = max((len(one.name) for one in found), default=0)
        lines = [
            f"{one.name:<{width}}  {one.health:<12}  {_last_run(one):<8}  {one.kind} {one.target}"
            + (f"  ({one.project.name})" if args.all else "")
            for one in found
        ]
        self.out.show(found, lines or NONE_YET)

    @action("Show how connectors last ran, and when they run next.", "connectors status", ONE, ALL)
    def status(self, args: Namespace) -> None:
        found = _chosen(args.name, args.all)
        self.out.show(found, "\n\n".join("\n".join(_status(one)) for one in found) or NONE_YET)

    @action(
        "Run connectors now. Exits 1 if one fails.",
        "connectors sync github",
        ONE,
        ALL,
        flag("--full", help="Read everything again, not only what has changed."),
    )
    def sync(self, args: Namespace) -> int:
        # This may be the first write since the project's folder was moved.
        if (place := scope.resolve().place).project.connectors.exists():
            places.register(place)
        found = _chosen(args.name, args.all)
        for connector in found:
            self._run(connector, full=args.full)
        self.out.confirm(found, [_ran(connector) for connector in found] or NONE_YET)
        return int(any(connector.error for connector in found))

    @action(
        "Stop following a source, and archive what it brought in.",
        "connectors remove github",
        Several(
            "name",
            lambda _, name: services.get(scope.resolve().place.project, name),
            metavar="NAME",
            help="As `connectors list` shows it.",
        ),
        flag("--keep", help="Leave its entries as they are."),
    )
    def remove(self, args: Namespace) -> None:
        here = scope.resolve()
        connector = services.get(here.place.project, args.name)
        retired = services.remove(here.actor, connector, keep=args.keep)
        self.out.confirm(
            {"removed": connector.name, "retired": retired},
            f"Removed {connector.name}, and archived {text.count(retired, 'entry', 'entries')}.",
        )

    def _run(self, connector: Connector, *, full: bool = False) -> None:
        runner.run_now(connector, full=full, progress=self.out.progress)
        for problem in filter(None, [*connector.warnings, connector.error]):
            self.out.warn(f"{connector.name}: {problem}")


def _chosen(name: str | None, everywhere: bool) -> list[Connector]:
    project = scope.resolve().place.project
    if name:
        return [services.get(project, name)]
    found = Connector.objects.select_related("project").order_by("project__name", "name")
    return list(found if everywhere else found.filter(project_id=project.pk))


def _ran(connector: Connector) -> str:
    held = text.count(connector.entries().count(), "entry", "entries")
    return f"{connector.name}: {connector.health}, {connector.changes}; {held} in all."


def _status(connector: Connector) -> Iterator[str]:
    wait_s = (connector.next_run_at - timezone.now()).total_seconds()
    when = f"in {text.span(wait_s)}" if wait_s > 0 else "when the worker next wakes"
    succeeded = connector.error and connector.last_success_at
    return facts(
        [
            ("name", connector.name),
            ("source", f"{connector.kind} {connector.target}"),
            *((name.replace("_", " "), value) for name, value in connector.options.items()),
            ("health", connector.health),
            ("error", connector.error),
            *(("warning", warning) for warning in connector.warnings),
            ("entries", f"{connector.entries().count():,}"),
            ("last run", connector.last_run_at and f"{_last_run(connector)}: {connector.changes}"),
            ("last success", succeeded and text.ago(succeeded)),
            ("next run", f"{when}, and every {_every(connector)}"),
        ]
    )


def _last_run(connector: Connector) -> str:
    return text.ago(connector.last_run_at) if connector.last_run_at else "never"


def _every(connector: Connector) -> str:
    return text.span(connector.every.total_seconds())
