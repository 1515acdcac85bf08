"""The `enforce` command: turns the blocking of tool calls on or off."""

from argparse import Namespace

from memory.cli.arguments import action
from memory.cli.base import AisquareCommand
from memory.core import text
from memory.projects import scope
from memory.rules import enforcement, policies


class Command(AisquareCommand):
    help = "Switch blocking rules on or off. They guard against mistakes, and are no sandbox."

    @action("Say whether blocking rules refuse calls.", "enforce status")
    def status(self, args: Namespace) -> None:
        self.out.show(*_state(scope.resolve()))

    @action("Refuse the calls that blocking rules match, in every project.", "enforce enable")
    def enable(self, args: Namespace) -> None:
        self._switch(on=True)

    @action("Only show blocking rules, and refuse nothing.", "enforce disable")
    def disable(self, args: Namespace) -> None:
        self._switch(on=False)

    def _switch(self, *, on: bool) -> None:
        self.out.caller.require_own_process()
        here = scope.resolve()
        enforcement.enforce(here.actor, on=on)
        self.out.confirm(*_state(here))


def _state(here: scope.Scope) -> tuple[dict[str, object], str]:
    blocking = policies.in_force(here.actor, here.place.project).filter(rule__blocks=True).count()
    rules, is_on = text.count(blocking, "blocking rule"), enforcement.is_enforced()
    said = f"on: calls are refused by {rules}" if is_on else f"off: {rules} shown, nothing refused"
    return {"enabled": is_on, "blocking_rules": blocking}, f"Enforcement is {said} here."
