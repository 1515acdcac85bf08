"""The `init` command, which sets up the home and a project, and connects agents."""

from argparse import Namespace
from pathlib import Path

from aisquare_site.agents.adapters import connections, inspection, registry
from aisquare_site.agents.adapters.base import Agent
from aisquare_site.management.commands.agents import describe
from aisquare_site.transfer.importers import offers, takeover
from memory.access import actors
from memory.cli.arguments import Arg, Either, action, flag, repeated, text_or_stdin
from memory.cli.base import AisquareCommand
from memory.core import paths, text
from memory.core.errors import AisquareError
from memory.core.system import extras, filesystems
from memory.embeddings import active_model, cli
from memory.projects import places, scope
from memory.store import location, schema
from memory.sync import cli as sync_cli
from memory.sync.arguments import PLAIN_HTTP
from memory.sync.client import connections as sync_connections
from memory.transcripts import scans
from snapshots import onboarding
from snapshots.management.commands.project import snapshot_of

# What is left of a big project's snapshot after this long is finished in the background.
SNAPSHOT_WAIT_S = 2


class Command(AisquareCommand):
    @action(
        "Set up the home and this project, and connect agents.",
        "init --agent claude-code",
        Arg("path", nargs="?", default=".", metavar="PATH", help="The project's folder."),
        repeated("--agent", "AGENT", "Connect this agent."),
        flag("--no-onboard", help="Take no snapshot, and read none of the project's past."),
        flag("--reinit", help="Refresh the snapshot, its facts and every agent's hooks."),
        Either(
            flag("--local", help="Keep everything on this machine, as is the default."),
            Arg("--api-key", metavar="KEY", help="Then log in with this key or join code, or -."),
        ),
        Arg("--url", default="", help="The key's server (default: the setting api_url)."),
        PLAIN_HTTP,
        flag("-y", "--yes", help="Ask nothing; connect only the agents that --agent names."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> None:
        folder = scope.named_folder(args.path)
        named = [registry.get(name) for name in dict.fromkeys(args.agent or [])]
        already = schema.is_made()
        schema.ensure()
        actor = actors.from_environment()
        secret = self._checked_key(args)
        # First, so that this folder's project keeps the id that it had.
        taken_over = self._take_over(actor, folder, args)
        here = scope.Scope(actor, places.locate(folder))
        project = places.register(here.place)
        seeded, notes, snapshot = [], taken_over, None
        if not args.no_onboard:
            seeded = onboarding.onboard(here.actor, here.place, refresh=args.reinit)
            snapshot, said = snapshot_of(
                here.place, self.out, rewrite=args.reinit, seconds=SNAPSHOT_WAIT_S
            )
            notes.append(said)
        notes += self._connect(here, named or self._offer(args), args.reinit) + _cautions(here)
        if args.no_onboard:
            scans.decline(here.actor.user_id, here.place)
        else:
            notes.append(connections.read_past(here))
        may_ask = self.out.can_ask and not args.yes and here.actor.is_person
        notes += offers.offer(here, self.out.ask if may_ask else None)
        notes += self._offer_model(here) if may_ask else []
        login, said_of_login = self._log_in(here, secret, args) if secret else (None, [])
        notes += said_of_login
        facts = f", with {text.count(len(seeded), 'fact')} from its files" if seeded else ""
        self.out.confirm(
            {
                "home": str(paths.home()),
                "already_initialized": already,
                "project": project,
                "onboarded": len(seeded),
                "snapshot": snapshot,
                "notes": notes,
                "login": login,
            },
            [f"Project {project.name} is ready{facts}. Memory lives in {paths.home()}.", *notes],
        )
        self.out.hint('Next: aisquare remember "a fact that every session should know"')

    def _checked_key(self, args: Namespace) -> str:
        """Return the key from --api-key, checked before the slow steps to catch a typo early."""
        if args.api_key is None:
            return ""
        self.out.caller.require_own_process()
        secret = text_or_stdin(args.api_key)
        sync_connections.build_login(secret, args.url, allow_plain_http=args.allow_plain_http)
        return secret

    def _log_in(
        self, here: scope.Scope, secret: str, args: Namespace
    ) -> tuple[dict[str, object], list[str]]:
        options = {"allow_plain_http": args.allow_plain_http, "yes": args.yes}
        return sync_cli.log_in(self.out, here, secret, args.url, **options)

    def _take_over(self, actor: actors.Actor, folder: Path, args: Namespace) -> list[str]:
        return takeover.offer(self.out, actor, folder, yes=args.yes)

    def _offer(self, args: Namespace) -> list[Agent]:
        if args.yes or not self.out.can_ask:
            return []
        return [a for a in _unconnected() if self.out.ask(f"Install hooks into {a.title}?")]

    def _offer_model(self, here: scope.Scope) -> list[str]:
        if not (active_model.current() or extras.is_installed(extras.BRAIN)):
            return ["Search goes by keywords. `aisquare brain enable` says how to add meaning."]
        if active_model.current() or not self.out.ask(cli.OFFER):
            return []
        try:
            model = cli.enable(self.out, here.actor, None, wait=False)
        except AisquareError as problem:
            return [f"{problem.message} Until `aisquare brain enable` works, search uses keywords."]
        return [f"Search now goes by meaning too, with {model.name}."]

    def _connect(self, here: scope.Scope, agents: list[Agent], again: bool) -> list[str]:
        targets = [(agent, agent.target()) for agent in agents]
        if again:
            known = registry.AGENTS.values()
            targets += [(a, target) for a in known for target in connections.recorded(a)]
        notes = []
        for agent, target in dict.fromkeys(targets):
            if not agent.detect(target.folder):
                notes.append(f"{agent.title} was not found; it is set up for when you install it.")
            done = connections.connect(agent, target)
            connections.share_instructions(here, agent, target, done)
            notes += [*describe(agent, done), *done.warnings]
        for agent in _unconnected():
            notes.append(f"{agent.title} is here. Connect it: aisquare agents connect {agent.name}")
        return notes


def _unconnected() -> list[Agent]:
    found = {a: inspection.report_on(a) for a in registry.AGENTS.values() if a.has_hooks}
    return [agent for agent, now in found.items() if now.detected and not now.connected]


def _cautions(here: scope.Scope) -> list[str]:
    notes = []
    if not location.url() and (kind := filesystems.unsafe_for_wal(paths.home())):
        notes.append(f"The home is on {kind}. A local disk, set in AISQUARE_HOME, is safer.")
    if (other := places.switched()) and other.project != here.place.project:
        notes.append(f"Your commands still use {other.project.name}: see `project switch --clear`.")
    return notes
