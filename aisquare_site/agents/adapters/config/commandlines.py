"""Writes the command lines by which a client starts us, and recognises them in its settings."""

import os
import re
import shlex
import shutil
import site
import sys
import sysconfig
from pathlib import Path

from aisquare_site.agents.adapters.base import Target
from aisquare_site.agents.adapters.config import shells
from aisquare_site.agents.hooks import events
from aisquare_site.launcher import HOOK_DEADLINE_S
from memory.core import caller

PROGRAMS = ("aisquare", "asq", "aisquare.exe", "asq.exe")
TIMEOUT_S = HOOK_DEADLINE_S + 5
DEFAULT_AGENT = "claude-code"
OTHER_INSTALLATION = "another installation"
# What may follow our command in a hook that is still only ours.
_OPTIONS = re.compile(r"(?: (?:--agent \S+|--profile \S+|-\S+|\d?>\S*(?: /dev/null)?))*+")
_WORD = r"""(?:'[^']*+'|"[^"]*+"|[^\s'"])*+"""
_VARIABLES = re.compile(rf"(?:\w++={_WORD} ++)*+")
_HOOKSTART = Path(__file__).parents[3] / "hookstart.py"
# What `_direct_start` puts before the installed command.
_DIRECT_START = re.compile(
    rf"{_VARIABLES.pattern}{_WORD} -I -S (?P<script>{_WORD})"
    r"(?:(?<=/hookstart\.py)|(?<=/hookstart\.py')) hook(?: [\w=-]++)++ \|\| "
)
# Our command somewhere in a longer line.
_MENTION = re.compile(rf"\b(?:aisquare|asq)(?i:\.exe)?['\"]? hook (?:{'|'.join(events.NAMES)})\b")


def program(target: Target) -> list[str]:
    """Return the words that run us: an absolute path, since a client's PATH may differ.

    A project's settings get the bare name, because teammates do not share our path.
    """
    return ["aisquare"] if target.project else installed()


def installed() -> list[str]:
    """Return the words that run this installation: its script, or else `manage.py`."""
    started_as = Path(os.path.abspath(caller.current().program))
    beside = [started_as.parent] if started_as.name in PROGRAMS else []
    for folder in [*beside, sysconfig.get_path("scripts")]:
        if script := shutil.which("aisquare", path=str(folder)):
            return [_spelled(script)]
    return [_spelled(sys.executable), _spelled(Path(__file__).parents[4] / "manage.py")]


def _spelled(path: str | Path) -> str:
    """Return the path with forward slashes, so that it needs no quotes on Windows."""
    return str(path).replace(os.sep, "/")


def hook_flags(agent: str, target: Target) -> list[str]:
    # The flag also tells our `manage.py hook …` from any other Django project's.
    is_implied = agent == DEFAULT_AGENT and len(program(target)) == 1
    flags = [] if is_implied else [f"--agent={agent}"]
    return [*flags, "--project"] if target.project else flags


def hook_command(agent: str, hook: str, target: Target, *, never_fail: bool = False) -> str:
    """Return the line for a hook: a user's for this system's shell, a project's for any.

    A project's line does nothing on a machine where aisquare is missing or is a different program.
    """
    arguments, waits = ["hook", hook, *hook_flags(agent, target)], hook == events.WAIT
    line = shlex.join(words := [*program(target), *arguments])
    if target.project:
        return line + (shells.ONLY_WAKE if waits else shells.QUIETLY)
    if shells.ON_WINDOWS:
        ending = shells.SAME_CODE if waits else shells.NEVER_FAIL * never_fail
        return shells.join_for_windows(words) + ending
    # The waiter's exit code 2 is no failure, and it runs in the background anyway.
    if not waits and _can_start_directly():
        line = _direct_start(arguments) + line
    return line + shells.SH_NEVER_FAIL * never_fail


def hook_command_for_cmd(agent: str, hook: str, target: Target) -> str:
    """Return a line that never fails, for a client that uses cmd on Windows.

    Quotes do not reach cmd intact, so a path that needs them gives way to the bare name.
    """
    line = hook_command(agent, hook, target, never_fail=True)
    if target.project:
        return shells.quietly_in_cmd_too(shells.without_ending(line))
    if not shells.ON_WINDOWS:
        return line
    words = ["aisquare"] if shells.needs_quotes(installed()) else installed()
    return " ".join([*words, "hook", hook, *hook_flags(agent, target)]) + shells.CMD_NEVER_FAIL


def _direct_start(arguments: list[str]) -> str:
    """Return the first half of a hook's line, which skips the console script and `site`.

    A hook exits 0, so the installed command after `||` runs only if these paths are gone, as
    after a reinstall under a newer Python. It also replaces Python's exit code for a missing
    script, 2, which would block the user's prompt.
    """
    return shlex.join([sys.executable, "-I", "-S", str(_HOOKSTART), *arguments]) + " || "


def _can_start_directly() -> bool:
    """Return whether a hook can start this Python with `-I -S` in place of the installed command.

    That needs a virtual environment that sees no other packages. Windows has no resident, so it
    gains nothing.
    """
    command, *script = installed()
    is_isolated = sys.prefix != sys.base_prefix and not site.ENABLE_USER_SITE
    is_beside = Path(command).resolve().parent == Path(sys.executable).parent.resolve()
    return os.name == "posix" and is_isolated and is_beside and not script


def without_direct_start(line: str) -> str:
    found = _DIRECT_START.match(line)
    return line[found.end() :] if found else line


def our_words(line: str, args: object = None) -> list[str]:
    """Return the words of a hook's command if it runs only us or aisquare-cli, else []."""
    if isinstance(args, list):
        words = [line, *map(str, args)]
    else:
        line = shells.without_ending(without_direct_start(shells.unwrapped(line)))
        try:
            words = shlex.split(line)
        except ValueError:
            # The predecessor did not quote a path such as /home/o'neil/bin/aisquare.
            words = line.split()
    is_chain = "&" in words or any(sign in word for word in words for sign in ("&&", "|", ";"))
    if is_chain or "\n" in line.strip() or "hook" not in words[1:-1]:
        return []
    at = words.index("hook", 1)
    name = words[at - 1].replace("\\", "/").rpartition("/")[2].lower()
    is_marked = any(word.startswith("--agent=") for word in words)
    is_named = name in PROGRAMS or (name == "manage.py" and is_marked)
    # Behind another program, as in `logger -t aisquare hook fired`, it may be only words.
    is_run = at == 1 or is_marked or words[at + 1] in events.NAMES
    ends_there = _OPTIONS.fullmatch(" ".join(["", *words[at + 2 :]]))
    return words if is_named and is_run and ends_there else []


def variables_in(line: str) -> str:
    """Return the assignments that a user has put before our command, such as `AISQUARE_HOME=/data
    `.
    """
    found = _VARIABLES.match(shells.unwrapped(line))
    return found[0] if found else ""


def with_variables(variables: str, line: str) -> str:
    """Put the user's variables before each command of a hook's line."""
    if (inner := shells.unwrapped(line)) != line:
        return shells.as_one_command(with_variables(variables, inner))
    plain = without_direct_start(line)
    direct = line.removesuffix(plain)
    return (direct and variables + direct) + variables + plain


def mentions_a_hook(line: object) -> bool:
    return isinstance(line, str) and bool(_MENTION.search(line))


def hook_problems(line: str, words: list[str]) -> list[str]:
    """Return what is wrong with the installation that a hook of ours runs."""
    if "=" not in words[0] and (problems := program_problems(words[0])):
        return problems
    if shells.ON_WINDOWS and shells.is_only_for_sh(line):
        return ["the hooks are written for sh, and fail in PowerShell"]
    found = _DIRECT_START.match(shells.unwrapped(line))
    script = shlex.split(found["script"])[0] if found else ""
    if os.path.exists(script) and not _HOOKSTART.samefile(script):
        return [f"the hooks run {OTHER_INSTALLATION}, {Path(script).parents[1]}"]
    return []


def program_problems(named: str) -> list[str]:
    """Return a problem if the named program is missing or belongs to another installation."""
    located = shutil.which(named, path=caller.current().env.get("PATH", ""))
    if located is None:
        return [
            f"the hooks run {named}, which is {'gone' if '/' in _spelled(named) else 'not on PATH'}"
        ]
    if Path(located).resolve().parent != Path(installed()[0]).resolve().parent:
        return [f"the hooks run {OTHER_INSTALLATION}, {named}"]
    return []
