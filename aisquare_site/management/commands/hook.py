"""The `hook` command, which every connected client runs for each of its events."""

from argparse import Namespace
from contextlib import suppress

from aisquare_site.agents.adapters import attribution, payloads, registry
from aisquare_site.agents.hooks import deferral, events, faults, feedback, reads
from aisquare_site.agents.hooks.handlers import HANDLERS
from aisquare_site.agents.relay import calls
from memory.cli.arguments import Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import config
from memory.core.errors import AisquareError
from memory.store import schema
from memory.store.transactions import wait_for_lock

# The user's prompt waits for us, so a locked store is soon given up on.
LOCK_WAIT_S = 3
# The `wait` hook delays nobody, and giving up would leave its session asleep.
WAITERS_LOCK_WAIT_S = 120


class Command(AisquareCommand):
    @action(
        "Answer an agent's hook; `agents connect` installs these.\n\n"
        "It reads the client's JSON on standard input, and exits 0. Only `wait` exits 2, to wake.",
        "hook session-start < payload.json",
        Arg("name", choices=HANDLERS, metavar="NAME", help=f"One of {', '.join(HANDLERS)}."),
        Arg("--agent", default=registry.DEFAULT, help="The client (default claude-code)."),
        flag("--project", help="A project's hook, which gives way to a user-level one."),
        needs_store=False,
    )
    def run(self, args: Namespace) -> int:
        named, who = registry.get(args.agent), self.out.caller
        payload = named.decode(who.read_stdin())
        if not (
            received := attribution.receive(named, args.name, payload, of_project=args.project)
        ):
            return 0
        agent, happened = received
        try:
            config.load()
        except (AisquareError, OSError) as problem:
            faults.record(args.name, problem)
            config.fall_back()
        if args.name == events.SESSION_START:
            with suppress(AisquareError, OSError):
                agent.mend_own_files()
        try:
            schema.ensure()
            if not who.in_resident:
                wait_for_lock(WAITERS_LOCK_WAIT_S if args.name == events.WAIT else LOCK_WAIT_S)
            noted = reads.noted(feedback.noted(happened, payload), payload)
            said = deferral.answer(HANDLERS, noted)
            if said and args.name == events.WAIT:
                return agent.wake(happened, said)
        except Exception as problem:
            fault, said = faults.record(args.name, problem), ""
            self.out.debug(fault)
            if args.name == events.SESSION_START:
                said = faults.warning(fault)
                faults.mark_reported()
        is_ours = "aisquare" in happened.command or "asq" in happened.command
        if is_ours and agent.name == registry.DEFAULT and not isinstance(said, events.ToolDenial):
            with faults.recorded(args.name):
                calls.follow(happened, payloads.string(payload, "tool_use_id"))
        who.stdout.write(agent.render(happened, said))
        return 0

    def report(self, problem: Exception) -> int:
        self.out.json = False
        super().report(problem)
        return 0
