"""Spells a hook's command for the shells that clients run it in.

On Windows that is mostly PowerShell, often version 5.1, which has no `||`. Cursor pipes the payload
into a line's first command there, so ours always comes first.
"""

import re
import shlex
import sys

from aisquare_site.launcher import WAKE

ON_WINDOWS = sys.platform == "win32"

SH_NEVER_FAIL = " || true"
SH_QUIETLY = " 2>/dev/null" + SH_NEVER_FAIL
SH_ONLY_WAKE = f"; [ $? != {WAKE} ] || exit 2"
CMD_NEVER_FAIL = " || exit 0"

# The next four mean the same in sh and in PowerShell.
NEVER_FAIL = "; exit 0"
# PowerShell would turn the exit code 2 into 1. To sh this is a bare `exit`.
SAME_CODE = "; exit $LASTEXITCODE"
# To PowerShell `${…}` is an unset variable, which discards the output. Its `trap` holds for the
# whole line, and silences a missing command; sh exits before it gets there.
QUIETLY = " 2>${null-/dev/null}; exit 0; trap {continue}"
# sh exits in `eval`, which PowerShell skips as one more missing command.
ONLY_WAKE = (
    f"; eval 'exit $((2*($? == {WAKE})))'; exit $((2*($LASTEXITCODE -eq {WAKE}))); "
    "trap {continue}"
)

_FOR_SH = (SH_QUIETLY, SH_NEVER_FAIL, SH_ONLY_WAKE)
_ENDINGS = (*_FOR_SH, CMD_NEVER_FAIL, NEVER_FAIL, SAME_CODE, QUIETLY, ONLY_WAKE)
_PLAIN = re.compile(r"[\w/:.=~+@-]+")
# PowerShell takes each of these for a single quote.
_APOSTROPHES = "'\u2018\u2019\u201a\u201b"
_PIECE = re.compile(f"[{_APOSTROPHES}]+|[^/{_APOSTROPHES}]+")
_CMD_HALF = re.compile(rf" # & [\w =-]+ 2>nul{re.escape(CMD_NEVER_FAIL)}$")
_EVAL = re.compile(r"""eval ((?:'[^']*+'|"'")++)""")


def join_for_windows(words: list[str]) -> str:
    """Return a command for both PowerShell and Git Bash, since Claude Code may use either.

    Quotes go inside a path, as in `C:/Users/'A B'/aisquare.exe`. To PowerShell, a word that starts
    with one is a string and no command.
    """
    return " ".join(_PIECE.sub(_quoted, word) for word in words)


def _quoted(found: re.Match[str]) -> str:
    if _PLAIN.fullmatch(piece := found[0]):
        return piece
    return f'"{piece}"' if piece[0] in _APOSTROPHES else f"'{piece}'"


def needs_quotes(words: list[str]) -> bool:
    return not all(map(_PLAIN.fullmatch, words))


def quietly_in_cmd_too(command: str) -> str:
    """Return a line that also suits cmd, which fails at the first half and runs the comment."""
    return f"{command}{QUIETLY} # & {command} 2>nul{CMD_NEVER_FAIL}"


def as_one_command(line: str) -> str:
    """Wrap an `sh` line, so that a here-document after it reaches each of its commands."""
    return f"eval {shlex.quote(line)}"


def unwrapped(line: str) -> str:
    """Undo `as_one_command`."""
    found = _EVAL.fullmatch(line)
    return shlex.split(found[1])[0] if found else line


def without_ending(line: str) -> str:
    """Return the line's command, without what we put after it for any shell."""
    line = _CMD_HALF.sub("", line)
    ending = max((one for one in _ENDINGS if line.endswith(one)), key=len, default="")
    return line.removesuffix(ending)


def is_only_for_sh(line: str) -> bool:
    return line.endswith(_FOR_SH) or line.startswith("'")
