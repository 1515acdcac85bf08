"""Decides whether the success of a command line proves that a check passed. Nothing is run here."""

from dataclasses import dataclass

from memory.core import limits
from memory.core.parsers import shell, wrappers

_LONGEST_LINE = 10_000
_MERGED_OUTPUT = ("2>&", "1")
# Behind one of these the check runs later, elsewhere or not at all, or its exit status is lost.
_NO_PROOF = frozenset(
    """! setsid tmux screen at batch coproc daemonize systemd-run ssh watch xargs parallel find fd
    script kubectl -d --detach --background --help --version --dry-run
    """.split()  # noqa: SIM905
)
# Wrappers known to pass on the exit status. Rules that block a command suspect any program of being
# a wrapper, but a proof must be sure.
_PASS_STATUS_ON = frozenset(
    """timeout gtimeout time nice ionice nohup env sudo doas command exec stdbuf unbuffer chronic
    caffeinate taskset chrt xvfb-run dbus-run-session rtk npx pnpx bunx uvx dotenv cross-env
    python py coverage
    """.split()  # noqa: SIM905
)
_TAKE_OPERANDS = frozenset(["direnv", "flock", "nix", "docker", "docker-compose", "podman"])
_RUN_VERBS = frozenset(["run", "exec", "x", "dlx"])
_LEAVE_FILES = frozenset(
    ["echo", "true", "ls", "git add", "git commit", "git status", "git diff", "git log", "git push"]
)
_PREPARE = frozenset(["cd", "pushd", "export", "source", "."])


@dataclass(frozen=True)
class Sighting:
    """The commands that a line runs before a check, and after it."""

    before: list[list[str]]
    after: list[list[str]]

    @property
    def may_edit_after(self) -> bool:
        """Say whether the files may no longer be those on which the check ran."""
        return any(map(_may_edit, self.after))

    @property
    def may_edit_before(self) -> bool:
        """Say whether the line itself may have written files before the check began."""
        return any(_may_edit(words) for words in self.before if words[0] not in _PREPARE)

    @property
    def folders(self) -> list[str]:
        """Return the folders that the line changes to before the check, in order."""
        return [words[-1] for words in self.before if words[0] in ("cd", "pushd") and words[1:]]


def proves(line: str, check: str) -> bool:
    """Say whether the line runs the check: alone, joined to others by `&&`, or behind a wrapper.

    `check | tail` and `check; echo` succeed whatever the check did.
    """
    return find(line, check) is not None


def find(line: str, check: str, depth: int = limits.COMMAND_DEPTH) -> Sighting | None:
    """Return where the line runs the check, or None if its success would not prove the check."""
    if line.strip() == check.strip():
        return Sighting([], [])
    ran, wanted = _chain(line), _chain(check)
    if not ran or not depth:
        return None
    for start in reversed(range(len(ran) - len(wanted) + 1) if wanted else ()):
        if wanted and all(map(_runs, ran[start:], wanted)):
            return Sighting(ran[:start], ran[start + len(wanted) :])
    scripts = {
        wrappers.script_of(words[at:]): place
        for place, words in enumerate(ran)
        for at in wrappers.starts(words)
        if wrappers.program_of(words[at]) in wrappers.SHELLS and _is_faithful(words[:at], "")
    }
    for script, place in scripts.items():
        if script and (inner := find(script, check, depth - 1)):
            return Sighting(ran[:place] + inner.before, inner.after + ran[place + 1 :])
    return None


def _may_edit(words: list[str]) -> bool:
    return words[0] not in _LEAVE_FILES and " ".join(words[:2]) not in _LEAVE_FILES


def _runs(words: list[str], check: list[str]) -> bool:
    at = len(words) - len(check)
    if words == check or at < 0 or words[at + 1 :] != check[1:]:
        return words == check
    is_program = check[0] == words[at] or (
        check[0] == wrappers.program_of(words[at]) and not words[at].startswith(f"./{check[0]}")
    )
    # A check may itself begin with assignments.
    first = next(wrappers.starts(check), 0)
    is_run = at + first in wrappers.starts(words)
    return is_program and is_run and _is_faithful(words[:at], check[first])


def _is_faithful(wrapper: list[str], program: str) -> bool:
    """Say whether the wrapper runs the program unchanged. `PYTEST_ADDOPTS=--co pytest` does not."""
    own = (program.upper() or "PATH=", "PATH=")
    return _is_known(wrapper) and not any(
        wrappers.program_of(word) in _NO_PROOF
        or (wrappers.ASSIGNMENT.match(word) and word.startswith(own))
        for word in wrapper
    )


def _is_known(wrapper: list[str]) -> bool:
    """Say whether each program in the wrapper is listed, or has a verb such as `mise exec`."""
    for at, word in enumerate(wrapper):
        program = wrappers.program_of(word, is_first=True).rstrip(".0123456789")
        if program in _TAKE_OPERANDS:
            return True
        is_setting = word.startswith("-") or word[:1].isdigit() or wrappers.ASSIGNMENT.match(word)
        is_value = at and (wrapper[at - 1].startswith("-") or wrapper[at + 1 : at + 2] == ["--"])
        says_so = not _RUN_VERBS.isdisjoint(wrapper[at : at + 4])
        if not (is_setting or is_value or says_so or program in _PASS_STATUS_ON):
            return False
    return True


def _chain(line: str) -> list[list[str]] | None:
    """Return the words of each command in `a && b && c`, or None if it has any other operator."""
    if len(line) > _LONGEST_LINE:
        return None
    parsed = shell.parse(line.strip())
    is_chain = parsed.is_plain and all(
        one.words and one.operator in ("&&", "") and set(one.redirections) <= {_MERGED_OUTPUT}
        for one in parsed.commands
    )
    return [one.words for one in parsed.commands] if is_chain else None
