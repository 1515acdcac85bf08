"""The `agents` command, which connects, disconnects and lists coding agents."""

from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator

from aisquare_site.agents.adapters import connections, inspection, registry, versions
from aisquare_site.agents.adapters.base import Agent, Target
from aisquare_site.agents.adapters.connections import ConnectionResult
from memory.cli.arguments import Arg, Either, UsageError, action, flag
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.core.errors import AisquareError
from memory.projects import scope
from memory.store import schema

NAME = Arg("name", nargs="?", metavar="AGENT", help=f"One of {', '.join(registry.AGENTS)}.")
CONFIG_DIR = Arg("--config-dir", metavar="DIR", help="The agent's folder, if not the usual one.")
PLACE = Either(CONFIG_DIR, flag("--project", help="In this repository, for a team to commit."))
DRY_RUN = flag("--dry-run", help="Show a diff, and change nothing.")
ABILITY_WORDS = {
    "tools": "tool hooks",
    "checks": "proof of checks",
    "stop_offer": "work at a stop",
    "idle_waking": "waking when idle",
    "identity": "session identity",
    "mcp": "MCP",
}


class Command(AisquareCommand):
    help = "Connect coding agents, or disconnect them."

    @action(
        "Install the hooks and the MCP server, and import the agent's own instruction file.",
        "agents connect claude-code",
        NAME,
        flag("--all", help="Every agent that is found here."),
        PLACE,
        DRY_RUN,
        flag("--allow", help="Let the bus, `remember` and reading commands run unprompted."),
        flag("--mcp", help="Register the MCP server also where that is not the default."),
        needs_store=False,
    )
    def connect(self, args: Namespace) -> int:
        def one(agent: Agent, target: Target) -> ConnectionResult:
            self._require_installed(agent, target, args)
            if not args.dry_run:
                schema.ensure()
            options = {name: getattr(args, name) for name in ("allow", "mcp", "dry_run")}
            done = connections.connect(agent, target, **options)
            if not args.dry_run:
                connections.share_instructions(scope.resolve(), agent, target, done)
            return done

        targets = _chosen(args, _found)
        if not targets:
            message = "No agent was found. Install one, or name it and pass --config-dir."
            raise AisquareError("not_installed", message)
        code = self._each(args, targets, one, describe, ConnectionResult.as_json)
        if not args.dry_run and schema.is_made():
            self._read_past(scope.resolve())
        return code

    def _read_past(self, here: scope.Scope) -> None:
        """Start reading the project's past, unless we are in the user's home folder."""
        if here.place.top != self.out.caller.user_home().resolve():
            said = connections.read_past(here)
            if not self.out.json:
                self.out.confirm(None, said)

    @action(
        "Remove our hooks and MCP server, and nothing else. What is remembered stays.",
        "agents disconnect claude-code",
        NAME,
        flag("--all", help="Every agent that is connected."),
        PLACE,
        DRY_RUN,
        needs_store=False,
    )
    def disconnect(self, args: Namespace) -> int:
        def one(agent: Agent, target: Target) -> ConnectionResult:
            done = connections.disconnect(agent, target, dry_run=args.dry_run)
            for other in [] if args.all or args.dry_run else connections.recorded(agent):
                how = "leave out --project" if args.project else "name that with --config-dir"
                self.out.hint(f"It is still connected in {other.folder}; {how}.")
            return done

        return self._each(
            args,
            _chosen(args, _connected),
            one,
            lambda agent, done: [f"Disconnected {agent.title} in {done.config_dir}."],
            lambda done: {"disconnected": done.name, "changed": done.changed, "diff": done.diff},
        )

    @action("List the agents that aisquare knows.", "agents list", CONFIG_DIR, needs_store=False)
    def list_(self, args: Namespace) -> None:
        self._show(registry.AGENTS.values(), args.config_dir)

    @action("Look for installed agents.", "agents scan", CONFIG_DIR, needs_store=False)
    def scan(self, args: Namespace) -> None:
        self._show(registry.AGENTS.values(), args.config_dir)

    @action(
        "Say what each agent can do, when its hooks last fired, and what stands in their way.",
        "agents status codex",
        Arg("name", nargs="?", metavar="AGENT", help="One agent (default: all)."),
        CONFIG_DIR,
        needs_store=False,
    )
    def status(self, args: Namespace) -> None:
        agents = [registry.get(args.name)] if args.name else registry.AGENTS.values()
        self._show(agents, args.config_dir, in_full=True)

    def _require_installed(self, agent: Agent, target: Target, args: Namespace) -> None:
        """Raise if the agent is not installed. A project's settings may be only for teammates."""
        is_named = args.config_dir or self.out.caller.env.get(agent.folder_variable)
        if not (is_named or args.project or agent.detect(target.folder)):
            message = (
                f"{agent.title} was not found: no {target.folder}. "
                "Install it, or pass --config-dir."
            )
            raise AisquareError("not_installed", message, agent.name)

    def _each(
        self,
        args: Namespace,
        targets: list[tuple[Agent, Target]],
        act: Callable[[Agent, Target], ConnectionResult],
        tell: Callable[[Agent, ConnectionResult], list[str]],
        as_data: Callable[[ConnectionResult], dict[str, object]],
    ) -> int:
        """Apply `act` to each target and print the results. With --all, failures are skipped."""
        data: list[dict[str, object]] = []
        lines, warnings, code = [], [], 0
        for agent, target in targets:
            try:
                done = act(agent, target)
            except AisquareError as problem:
                if not args.all:
                    raise
                data.append({"name": agent.name, "error": problem.code, "message": problem.message})
                warnings.append(f"{agent.title} was skipped: {problem.message}")
                code = 1
                continue
            data.append(as_data(done))
            warnings += done.warnings
            unchanged = [f"{agent.title}: nothing would change."]
            lines += tell(agent, done) if done.diff is None else done.diff.splitlines() or unchanged
        say = self.out.show if args.dry_run else self.out.confirm
        say(data if args.all else data[0], lines if targets else ["No agent is connected."])
        for warning in warnings:
            self.out.warn(warning)
        return code

    def _show(self, agents: Iterable[Agent], folder: str | None, in_full: bool = False) -> None:
        if folder:
            self.out.caller.require_own_process()
        found, fired = [inspection.report_on(a, folder) for a in agents], inspection.last_fired()
        for report in found:
            report.last_fired_at = fired.get(report.name)
        if in_full:
            inspection.add_versions(found)
        in_full_anyway = in_full and len(found) == 1
        lines = (_lines(s, in_full_anyway or (in_full and s.detected)) for s in found)
        self.out.show(found, (line for some in lines for line in some))


def describe(agent: Agent, done: ConnectionResult) -> list[str]:
    where = f"hooks are in {done.config_dir}" if done.hooks_installed else "it gets no hooks"
    entries = text.count(done.imported, "entry", "entries")
    imported = f" Imported {entries} from its {agent.instructions_name}." if done.imported else ""
    steps = [f"  to do: {obstacle}" for obstacle in done.obstacles]
    return [f"Connected {agent.title}: {where}.{imported}", *done.notes, *steps]


def _chosen(
    args: Namespace, targets_of: Callable[[Agent, Target], list[Target]]
) -> list[tuple[Agent, Target]]:
    if bool(args.name) == args.all:
        raise UsageError(f"Name one agent, or pass --all. Agents: {', '.join(registry.AGENTS)}.")
    if args.all and args.config_dir:
        raise UsageError("--config-dir is one agent's folder. Name that agent, in place of --all.")
    project = inspection.project_root() if args.project else None
    if args.name:
        agent = registry.get(args.name)
        return [(agent, agent.target(args.config_dir, project))]
    able = [a for a in registry.AGENTS.values() if a.project_folder_name or not project]
    return [(a, target) for a in able for target in targets_of(a, a.target(project=project))]


def _found(agent: Agent, target: Target) -> list[Target]:
    is_found = not agent.on_request and agent.detect(agent.config_dir())
    return [target] if is_found and agent.files(target) else []


def _connected(agent: Agent, target: Target) -> list[Target]:
    recorded = [] if target.project else connections.recorded(agent)
    try:
        is_there = agent.status(target).connected
    except AisquareError:
        is_there = False
    return list(dict.fromkeys([target, *recorded] if is_there else recorded))


def _lines(report: inspection.AgentReport, in_full: bool) -> Iterator[str]:
    if report.connected:
        state = f"connected in {', '.join(report.config_dirs)}"
    elif report.detected:
        state = f"found, not connected: aisquare agents connect {report.name}"
    elif registry.get(report.name).on_request:
        state = f"on request: aisquare agents connect {report.name}"
    else:
        state = "not found"
    yield f"{report.name:<15} {state}"
    if in_full:
        yield from _details(report)
    yield from (f"  problem: {problem}" for problem in report.problems)
    yield from (f"  to do: {obstacle}" for obstacle in report.obstacles)
    if report.version and report.too_old_for:
        yield f"  to do: {' '.join(versions.advice(registry.get(report.name), report.version))}"


def _details(report: inspection.AgentReport) -> Iterator[str]:
    if report.version:
        yield f"  version: {report.version}"
    abilities = {ABILITY_WORDS.get(name, name): able for name, able in report.abilities.items()}
    abilities |= {one["feature"]: False for one in report.too_old_for}
    for label, wanted in (("has", True), ("lacks", False)):
        if names := [name for name, able in abilities.items() if able == wanted]:
            yield f"  {label}: {', '.join(names)}"
    if not report.was_run:
        yield "  note: built from its documentation, and not run against the real client"
    if report.last_fired_at:
        yield f"  hooks last fired: {text.ago(report.last_fired_at)}"
    elif report.connected and registry.get(report.name).has_hooks:
        yield "  hooks last fired: never"
