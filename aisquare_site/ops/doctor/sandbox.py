"""Checks what a client's sandbox keeps from our commands."""

import os
from collections.abc import Iterator

from aisquare_site.agents.relay import calls
from aisquare_site.ops.doctor.results import OK, WARN, CheckResult
from memory.core import caller, git, paths, sandboxes


def from_inside() -> CheckResult | None:
    """Return a finding if this very command is in a sandbox that would mislead the other checks."""
    advice, home = sandboxes.advice(), paths.home()
    detail = "this command runs in a sandbox, so the other checks were left out"
    if advice and not os.access(home if home.exists() else home.parent, os.W_OK):
        return CheckResult("sandbox", WARN, f"{detail}. It cannot write {home}", advice)
    if caller.current().env.get(sandboxes.OF_CLAUDE_CODE):
        # Even so, it sees neither the resident nor the project's settings.
        return CheckResult("sandbox", OK, f"{detail}. It can write {home}")
    return None


def of_claude_code() -> Iterator[CheckResult]:
    folder = caller.current().cwd or caller.current().user_home()
    repository = git.find(folder)
    if not calls.sandbox_is_on(repository.top if repository else folder):
        return
    grant = sandboxes.claude_code_grant()
    if calls.is_wanted():
        detail = "in Claude Code's sandbox, our hooks relay the everyday commands and no others."
        yield CheckResult("sandbox", OK, f"{detail} {grant}")
    else:
        detail = f"Claude Code's sandbox keeps commands out of the home, and {calls.SWITCH} is off"
        yield CheckResult("sandbox", WARN, detail, grant)
