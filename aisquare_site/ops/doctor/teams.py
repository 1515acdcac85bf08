"""Checks of the teams that `team start` runs, and of the worktrees that they have left."""

from collections.abc import Iterator

from aisquare_site.ops.doctor.results import OK, WARN, CheckResult
from bus.fleet import worktrees
from bus.fleet.models import Fleet
from bus.fleet.teams import plans, services
from memory.core import text
from memory.store import location, schema


def teams() -> Iterator[CheckResult]:
    if not (location.exists() and schema.is_current()):
        return
    for fleet in Fleet.objects.running():
        agents, where = list(fleet.agents.all()), f"the team in {fleet.root}"
        if fix := plans.missing_target(fleet):
            yield CheckResult("team", WARN, f"{where} cannot merge", fix)
        elif not services.is_supervised(fleet):
            fix = "Run `aisquare team start` there to resume it, or `aisquare team stop`."
            yield CheckResult("team", WARN, f"{where} has no supervisor", fix)
        elif stuck := [agent for agent in agents if agent.is_stuck]:
            fix = " ".join(f"{agent.name}: {agent.trouble}" for agent in stuck)
            yield CheckResult("team", WARN, f"{where} needs you", fix)
        else:
            yield CheckResult("team", OK, f"{where} has {text.count(len(agents), 'agent')}")
    left = services.clean_up(services.stopped(), dry_run=True)
    for folder, reason in left.kept.items():
        fix = f"Merge that, then run `aisquare team stop` in the repository. {worktrees.DISCARD}"
        yield CheckResult("worktrees", WARN, f"{folder} was kept, since {reason}", fix)
    if left.removed:
        detail = f"{text.count(len(left.removed), 'worktree')} of stopped teams, clean and merged"
        yield CheckResult("worktrees", OK, detail, repair=_remove)


def _remove() -> str:
    removed = services.clean_up(services.stopped()).removed
    return f"Removed {text.count(len(removed), 'worktree')}."
