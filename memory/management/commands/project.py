from argparse import Namespace

from memory import projects, scope
from memory.cli.arguments import Arg, UsageError, action, flag
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.models import Project


class Command(AisquareCommand):
    help = "See and choose the project that commands work in."

    @action("Show the project that commands here use.", "project info")
    def info(self, args: Namespace) -> None:
        project = scope.resolve().place.project
        others = project.checkouts.exclude(path=project.root).values_list("path", flat=True)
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
        lines = (f"{'*' if p == active else ' '} {p.pk[-8:]}  {p.name}  {p.root}" for p in known)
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
        projects.switch(None if args.clear else projects.by_name(args.name).project)
        project = scope.resolve().place.project
        undo = "" if args.clear else " To undo: aisquare project switch --clear"
        self.out.confirm(project, f"Your commands now use {project.name}.{undo}")

    @action(
        "Note a related repository, so that sessions are told of it.",
        "project link ../shop-api",
        Arg("repo", metavar="REPO", help="Its path or address."),
    )
    def link(self, args: Namespace) -> None:
        project = projects.link(scope.resolve().place, args.repo)
        self.out.confirm(project, f"{project.name} links to {', '.join(project.linked_repos)}.")
