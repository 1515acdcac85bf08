"""Pairs failed commands with those that then worked, and words the difference as a rule."""

import re
from dataclasses import dataclass, field

from memory.transcripts.models import Turn, TurnKind

# A command that succeeds more than this many commands later is about something else.
MAX_COMMANDS_BETWEEN = 4
MAX_FAILURES = 40
RULE_CHARS = 120

# These answer a question by their exit code, or only look around.
PROBES = frozenset(
    """[ awk cat cd command diff echo egrep fd file find grep head jq kill ls lsof mkdir nl pgrep
    pkill printf ps pwd rg rm sed sleep stat tail test touch tree type wc which""".split()  # noqa: SIM905
)
# Programs that run other programs, or stand in for one another.
RUNNERS = frozenset(
    """bash bun bundle bunx cargo conda deno docker dotnet env go gradlew hatch just make mvnw nix
    node npm npx pdm pipenv pixi pnpm podman poetry py python python3 sh tox tsx uv uvx
    yarn""".split()  # noqa: SIM905
)
INSTALLING = frozenset({"add", "ci", "get", "i", "install", "sync"})
_OUTPUT_FLAG = re.compile(r"-[qsvx]+|--(?:verbose|quiet|silent|debug|no-color|tb=\w+)")
_SUBCOMMAND = re.compile(r"[a-z][a-z:-]*")
_SURROUNDINGS = re.compile(r"^(?:cd \S{1,300} && )|2>&1|\| ?(?:head|tail)\b[^|&;]*+$")
_COMPOUND = re.compile(r"[;|&<>\n`…]|\$\(|\[redacted")
# Getting past a failure by force, or by running less, fixes nothing.
_EVASION = re.compile(
    r"(?:^| )(?:sudo|-[fkt]|--(?:force|no-verify|skip|ignore|deselect|exclude|lf|help|version|dry"
    r"|insecure|hard|grep|filter|only|collect|allow|break|passWith)\S*"
    r"|(?>\w*?(?:SKIP|VERIFY))\w*+=\S*)(?= |$)"
)
_WRONG_CALL = re.compile(
    r"not found|no module named|missing script|no rule to make|not recognized|unknown command", re.I
)


@dataclass
class Failure:
    """A command that failed, and what happened after it."""

    command: Turn
    worked: Turn | None = None
    # Whether files were changed in between, which may be what cured it.
    edited: bool = False
    # The same command passed later on.
    passed: bool = False
    age: int = 0

    @property
    def rule(self) -> str:
        """Return "Run `X`, not `Y`.", or "" if the fix teaches nothing about how to run things."""
        if self.worked is None or self.edited or self.passed:
            return ""
        bad, good = _tokens(self.command.text), _tokens(self.worked.text)
        if _COMPOUND.search(" ".join(bad + good)) or _EVASION.search(" ".join(good)):
            return ""
        wrong, right = (" ".join(part) for part in _differing_parts(bad, good, self.command.error))
        is_short = right and len(wrong + right) <= RULE_CHARS
        return f"Run `{right}`, not `{wrong}`." if is_short else ""


@dataclass
class Tracker:
    """Follows one session's failed commands. Pass each turn to `see`, in order."""

    failures: dict[str, Failure] = field(default_factory=dict)

    def see(self, turn: Turn) -> None:
        if turn.voice == TurnKind.EDIT:
            for failure in self._open():
                failure.edited = True
        elif turn.voice == TurnKind.COMMAND and turn.failed is not None:
            self._see_command(turn, _tokens(turn.text))

    def _see_command(self, turn: Turn, tokens: list[str]) -> None:
        if not tokens or (tokens[0] in PROBES and not (turn.failed and "exit" in tokens)):
            return
        key = " ".join(tokens)
        if turn.failed:
            self.failures.pop(key, None)
            self.failures[key] = Failure(turn)
            if len(self.failures) > MAX_FAILURES:
                del self.failures[next(iter(self.failures))]
            return
        if key in self.failures:
            self.failures[key].passed = True
        for failure in self._open():
            failure.age += 1
            if failure.age <= MAX_COMMANDS_BETWEEN and _is_retry(failure.command, tokens):
                failure.worked = turn

    def _open(self) -> list[Failure]:
        return [one for one in self.failures.values() if not (one.worked or one.passed)]


def _tokens(command: str) -> list[str]:
    tokens = _SURROUNDINGS.sub("", command.replace("\n", " ; ")).split()
    return [token for token in tokens if not _OUTPUT_FLAG.fullmatch(token)]


def _is_retry(failed: Turn, good: list[str]) -> bool:
    """Return whether `good` retries the failed command. Installing what was missing does not."""
    bad = _tokens(failed.text)
    if INSTALLING & set(good) and not INSTALLING & set(bad):
        return False
    if bad[0] == good[0]:
        return bad[:2] == good[:2] or len(bad) == 1 or bool(_WRONG_CALL.search(failed.error))
    program = good[0].rpartition("/")[2]
    is_relative = program.startswith(bad[0]) or bad[0].startswith(program)
    shares_a_word = any(not token.startswith("-") for token in set(bad) & set(good))
    # With its runner missing, a program is called by itself: `pytest` after `uv run pytest`.
    is_unwrapped = program in bad[1:] and bool(_WRONG_CALL.search(failed.error))
    return is_relative or is_unwrapped or (shares_a_word and (program in RUNNERS or "=" in good[0]))


def _differing_parts(bad: list[str], good: list[str], error: str) -> tuple[list[str], list[str]]:
    """Return both commands without their shared arguments.

    Both are empty unless the commands differ only in how the program is called.
    """
    if bad[0] == good[0] and set(good) < set(bad):
        # It only left something out.
        return [], []
    same_end = 0
    while same_end < min(len(bad), len(good)) and bad[-1 - same_end] == good[-1 - same_end]:
        same_end += 1
    wrong, right = bad[: len(bad) - same_end], good[: len(good) - same_end]
    if bad[0] != good[0] and same_end:
        following = bad[len(wrong)]
        # A program that was given a prefix, or a subcommand, belongs to the lesson.
        if not (wrong and right) or _SUBCOMMAND.fullmatch(following):
            return [*wrong, following], [*right, following]
        return wrong, right
    if bad[0] != good[0] and _WRONG_CALL.search(error):
        shared = next((word for word in bad if word in good and _SUBCOMMAND.fullmatch(word)), "")
        if shared and shared != "run":
            return bad[: bad.index(shared) + 1], good[: good.index(shared) + 1]
    added = [token for token in good if token not in bad]
    is_new_flag = bool(added) and added[0].startswith("-") and set(bad) <= set(good)
    return (wrong, right) if wrong and (is_new_flag or _WRONG_CALL.search(error)) else ([], [])
