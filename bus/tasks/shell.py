"""Decides whether the success of a command line proves that a check passed. Nothing is run here."""

import re
from dataclasses import dataclass

from memory.core import limits
from memory.core.parsers import powershell, shell, wrappers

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
    python py coverage pwsh powershell
    """.split()  # noqa: SIM905
)
_TAKE_OPERANDS = frozenset(["direnv", "flock", "nix", "docker", "docker-compose", "podman"])
_RUN_VERBS = frozenset(["run", "exec", "x", "dlx"])
_EDIT_NOTHING = frozenset(
    ["echo", "true", "ls", "git add", "git commit", "git status", "git diff", "git log", "git push"]
)
_PREPARE = frozenset(["cd", "pushd", "export", "source", "."])
_STAY_OPEN = frozenset(["/k", "//k", "-noexit"])
_SHELLS = wrappers.SHELLS | wrappers.WINDOWS_SHELLS
# PowerShell's ways to say `&&`, and to pass a failure on.
_IF_PASSED = re.compile(r"(?i)\(\s*(?:\$\?|\$LASTEXITCODE\s+-eq\s+0)\s*\)")
_EXIT_IF_FAILED = re.compile(
    r"(?i)if \(\s*(?:(?:-not |!)\s*\$\?|\$LASTEXITCODE(?:\s+-ne\s+0)?)\s*\)"
    r" \{\s*exit (?:[1-9]|\$LASTEXITCODE)\s*\}"
)


Chain = list[list[str]]


@dataclass(frozen=True)
class CheckInLine:
    """The commands that a line runs before a check, and after it."""

    before: list[list[str]]
    after: list[list[str]]

    @property
    def may_edit_after(self) -> bool:
        """Return whether the files may no longer be those on which the check ran."""
        return any(map(_may_edit, self.after))

    @property
    def may_edit_before(self) -> bool:
        """Return whether the line itself may have written files before the check began."""
        return any(_may_edit(words) for words in self.before if not _prepares(words))

    @property
    def folders(self) -> list[str]:
        """Return the folders that the line changes to before the check, in order."""
        return [words[-1] for words in self.before if words[0] in ("cd", "pushd") and words[1:]]


def find(
    line: str, check: str, in_powershell: bool = False, depth: int = limits.COMMAND_DEPTH
) -> CheckInLine | None:
    """Return where the line runs the check, or None if its success would not prove the check.

    It may stand alone, be joined to others by `&&`, or be behind a wrapper. `check | tail` and
    `check; echo` succeed whatever the check did.
    """
    if line.strip() == check.strip():
        return CheckInLine([], [])
    ran = _chain(line, in_powershell)
    if not ran or not depth:
        return None
    wanted = _chain(check, powershell.is_likely(check))
    if in_powershell and wanted:
        ran, wanted = _alike(ran, wanted)
    for start in reversed(range(len(ran) - len(wanted) + 1) if wanted else ()):
        if wanted and all(map(_runs, ran[start:], wanted)):
            return CheckInLine(ran[:start], ran[start + len(wanted) :])
    scripts = {
        wrappers.script_of(words[at:]): (place, program in wrappers.WINDOWS_SHELLS)
        for place, words in enumerate(ran)
        for at in wrappers.starts(words)
        if (program := wrappers.program_of(words[at])) in _SHELLS
        and _runs_unchanged(words[:at], "")
        if _STAY_OPEN.isdisjoint(word.lower() for word in words)
    }
    for script, (place, is_powershell) in scripts.items():
        if script and (inner := find(script, check, is_powershell, depth - 1)):
            return CheckInLine(ran[:place] + inner.before, inner.after + ran[place + 1 :])
    return None


def _alike(ran: Chain, check: Chain) -> tuple[Chain, Chain]:
    """Return a line of PowerShell and a check in one form, so that they can be compared.

    The check loses the variables that the line exports. It becomes empty if the line adds options
    through a variable, as `PYTEST_ADDOPTS` does.
    """
    exported = {words[-1] for words in ran if words[0] == "export"}
    added = exported.difference(*check)
    if any(setting.partition("=")[0].endswith(("OPTS", "FLAGS")) for setting in added):
        return ran, []
    rests = ([word for word in words if word not in exported] for words in check)
    wanted = [_plain(words) for words in rests if words and words != ["export"]]
    return [_plain(words) for words in ran], wanted


def _plain(words: list[str]) -> list[str]:
    """Put programs in lower case, and take from paths what PowerShell's completion adds."""
    if words[0] in _PREPARE:
        return words
    return [
        word.lower()
        if not at or word != wrappers.without_extension(word)
        else word.removeprefix("./").removesuffix("/") or word
        for at, word in enumerate(words)
    ]


def _may_edit(words: list[str]) -> bool:
    return words[0] not in _EDIT_NOTHING and " ".join(words[:2]) not in _EDIT_NOTHING


def _runs(words: list[str], check: list[str]) -> bool:
    at = len(words) - len(check)
    if words == check or at < 0 or words[at + 1 :] != check[1:]:
        return words == check
    is_program = check[0] in (words[at], wrappers.without_extension(words[at])) or (
        wrappers.without_extension(check[0]) == wrappers.program_of(words[at])
        and not words[at].startswith(f"./{check[0]}")
    )
    # A check may itself begin with assignments.
    first = next(wrappers.starts(check), 0)
    is_run = at + first in wrappers.starts(words)
    return is_program and is_run and _runs_unchanged(words[:at], check[first])


def _runs_unchanged(wrapper: list[str], program: str) -> bool:
    """Say whether the wrapper runs the program unchanged. `PYTEST_ADDOPTS=--co pytest` does not."""
    own = (program.upper() or "PATH=", "PATH=")
    return _is_known(wrapper) and not any(
        wrappers.program_of(word) in _NO_PROOF
        or (wrappers.ASSIGNMENT.match(word) and word.startswith(own))
        for word in wrapper
    )


def _is_known(wrapper: list[str]) -> bool:
    """Return whether each program in the wrapper is listed, or has a verb such as `mise exec`."""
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


def _chain(line: str, in_powershell: bool) -> Chain | None:
    """Return the words of each command in `a && b && c`, or None if it has any other operator."""
    if len(line) > _LONGEST_LINE:
        return None
    parsed = powershell.parser(in_powershell)(line.strip())
    if in_powershell:
        parsed.commands = _with_ands(parsed.commands)
    is_chain = parsed.is_plain and all(
        one.words and one.operator in ("&&", "") and set(one.redirections) <= {_MERGED_OUTPUT}
        for one in parsed.commands
    )
    return [one.words for one in parsed.commands] if is_chain else None


def _with_ands(commands: list[shell.SimpleCommand], depth: int = 0) -> list[shell.SimpleCommand]:
    """Join commands with `&&` where they are as good as joined so. Windows PowerShell lacks it.

    A `;` is that only after a command that prepares. After a program, a check that is not found
    would leave that program's exit code.
    """
    chain: list[shell.SimpleCommand] = []
    for one in commands:
        is_next = bool(chain) and chain[-1].operator in (";", "\n", "&&")
        is_if = one.words[:1] == ["if"] and len(one.words) == 3 and depth < limits.COMMAND_DEPTH
        if is_next and " ".join(one.words).lower() == "exit $lastexitcode":
            chain[-1].operator = ""
            break
        if is_next and _EXIT_IF_FAILED.fullmatch(" ".join(one.words)):
            chain[-1].operator = "&&" if one is not commands[-1] else ""
        elif is_next and is_if and _IF_PASSED.fullmatch(one.words[1]):
            chain[-1].operator = "&&"
            chain += _with_ands(powershell.parse(one.words[2][1:-1]).commands, depth + 1)
            chain[-1].operator = one.operator
        else:
            if is_next and _prepares(chain[-1].words):
                chain[-1].operator = "&&"
            chain.append(one)
    if chain and chain[-1].operator in (";", "\n"):
        chain[-1].operator = ""
    return chain


def _prepares(words: list[str]) -> bool:
    program = wrappers.program_of(words[0], is_first=True) if words else ""
    return program in _PREPARE or program in ("echo", "activate")
