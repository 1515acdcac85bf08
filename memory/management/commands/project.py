"""The `project` command: see and choose the current project."""

from argparse import Namespace

from memory import serializers
from memory.cli.arguments import Arg, UsageError, action, flag
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import text
from memory.core.errors import AisquareError
from memory.entries import project_moves
from memory.models import Project
from memory.projects import identity, places, scope

NOWHERE = "(no folder here)"


class Command(AisquareCommand):
    help = "See and choose the project that commands work in."

    @action("Show the project that commands here use.", "project info")
    def info(self, args: Namespace) -> None:
        project = scope.resolve().place.project
        others = [row.path for row in project.checkouts.exclude(path=project.root) if row.is_here]
        lines = [
            ("name", project.name),
            ("id", project.pk),
            ("root", project.root),
            ("also in", ", ".join(others)),
            ("linked", ", ".join(project.linked_repos)),
        ]
        self.out.show(project, facts(lines))

    @action("List the known projects; * marks this one.", "project list")
    def list_(self, args: Namespace) -> None:
        active = scope.resolve().place.project
        known = list(Project.objects.order_by("name", "pk"))
        lines = (
            f"{'*' if p == active else ' '} {p.pk[-8:]}  {p.name}  {p.root or NOWHERE}"
            for p in known
        )
        self.out.show(known, lines)
        if not known:
            self.out.hint("No projects yet. Run `aisquare init` in a repository.")

    @action(
        "Point your own commands at a project, wherever you are.\n\n"
        "Hooks and agents keep using their session's folder.",
        "project switch shop",
        Arg("name", nargs="?", metavar="NAME", help="A project's name, or either end of its id."),
        flag("--clear", help="Follow the current folder again."),
    )
    def switch(self, args: Namespace) -> None:
        if bool(args.name) == args.clear:
            raise UsageError("Give a project's name, or --clear.")
        scope.resolve().actor.require_person("switch projects (an agent sets AISQUARE_PROJECT)")
        places.switch(None if args.clear else places.by_name(args.name).project)
        project = scope.resolve().place.project
        undo = "" if args.clear else " To undo: aisquare project switch --clear"
        self.out.confirm(project, f"Your commands now use {project.name}.{undo}")

    @action(
        "Note a related repository, so that sessions are told of it.",
        "project link ../shop-api",
        Arg("repo", metavar="REPO", help="Its path or address."),
    )
    def link(self, args: Namespace) -> None:
        project = places.link(scope.resolve().place, args.repo)
        self.out.confirm(project, f"{project.name} links to {', '.join(project.linked_repos)}.")

    @action(
        "Make this folder part of another project, as after a repository was renamed.\n\n"
        "Its entries go along, unless another checkout or a team still uses them.",
        "project join shop",
        Arg("name", metavar="NAME", help="A project's name, its folder, or either end of its id."),
        flag("-y", "--yes", help="Do not ask before joining a project that a team shares."),
    )
    def join(self, args: Namespace) -> None:
        actor, place = scope.resolve().actor, places.locate(self.out.caller.folder())
        actor.require_person("join projects")
        target = places.by_name(args.name, besides=place.project).project
        if target != place.project and identity.is_shared(target) and not args.yes:
            along = text.count(project_moves.entries_to_move(place).count(), "entry", "entries")
            said = f"The team of {target.name} will get {along} from here, and all that you save."
            if not (self.out.can_ask and self.out.ask(f"{said} Join?")):
                raise AisquareError("invalid_state", f"{said} To go ahead, give --yes.")
        done = project_moves.join(actor, place, target)
        lines = [f"This folder is in {done.project.name}. Entries that came along: {done.moved}."]
        if done.stayed:
            see = f"AISQUARE_PROJECT={done.left.pk[-8:]} aisquare context list"
            lines.append(f"Entries that stay in its earlier project: {done.stayed}. See `{see}`.")
        self.out.confirm(
            {**serializers.project(done.project), "moved": done.moved, "left": done.stayed}, lines
        )

    @action(
        "Give this folder a project of its own, with no memory yet.\n\n"
        "If it has already parted from a project, this only ends the notice about that.",
        "project split",
    )
    def split(self, args: Namespace) -> None:
        place = places.locate(self.out.caller.folder())
        undo = (place.former_id or place.project.pk)[-8:]
        project = project_moves.split(scope.resolve().actor, place)
        said = f"{project.name} is a project of its own. To undo: aisquare project join {undo}"
        self.out.confirm(project, said)
