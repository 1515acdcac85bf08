"""Works out from a shell command line which commands it runs and which files it changes."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import dropwhile, islice, pairwise
from typing import NamedTuple

from memory.core import limits
from memory.core.parsers import powershell, shell, wrappers

_KEYWORDS = frozenset(["if", "then", "elif", "else", "while", "until", "do", "!", "{"])
# What follows one of these is prose about the work.
_MESSAGE_OPTIONS = frozenset(["-m", "-am", "--message", "--title", "--body", "--grep"])
_HIDDEN = "\0"
_GIT_OPTIONS = ("-C", "-c", "--git-dir", "--work-tree")
_CHANGE_ALL = frozenset(["rm", "rmdir", "unlink", "mv", "tee", "touch", "truncate", "shred"])
_CHANGE_LAST = frozenset(["cp", "ln", "rsync"])


class Spelling(NamedTuple):
    """A command as one string: `whole` hides its messages, and `unquoted` every quoted phrase."""

    whole: str
    unquoted: str
    ignores_case: bool


@dataclass
class ShellCall:
    """The commands that a command line runs, and the paths that it changes."""

    # Each command in turn, as typed and then from each word that may be a program.
    commands: list[list[Spelling]] = field(default_factory=list)
    # Relative to the folder in which the line starts, unless absolute or under `~`.
    changed: list[str] = field(default_factory=list)
    # The changed paths that are deleted or moved, with everything under them.
    removed: list[str] = field(default_factory=list)


def read(line: str, in_powershell: bool = False) -> ShellCall:
    """Parse a command line, including any scripts that it hands to a shell."""
    call, scripts = ShellCall(), [(line, in_powershell)]
    # The list grows as it is read, by the scripts that each hands to a shell.
    for script, is_powershell in islice(scripts, limits.COMMAND_DEPTH):
        parsed, folder = powershell.parser(is_powershell)(script), ""
        scripts += [(text, is_powershell) for text in _piped_to_a_shell(parsed.commands)]
        for simple in [*parsed.commands, *parsed.substituted]:
            forms = list(_forms(simple.words))
            spellings = [_spelling(words, is_powershell) for words in (*forms, *simple.spellings)]
            call.commands += [spellings] if forms else []
            changed = [name for words in forms for name in _changed(words)]
            changed += [name for how, name in simple.redirections if how.endswith((">", ">|"))]
            call.changed += [_within(folder, name) for name in changed]
            call.removed += [_within(folder, name) for words in forms for name in _removed(words)]
            scripts += dict.fromkeys(
                (text, _takes_powershell(words[0], is_powershell))
                for words in forms
                for text in _scripts(words, simple)
            )
            if forms and forms[-1][0] == "cd" and len(forms[-1]) == 2:
                folder = _within(folder, forms[-1][1])[: limits.PATH_CHARS]
    return call


def _spelling(words: list[str], ignores_case: bool) -> Spelling:
    whole, unquoted = words[:], words[:]
    for at, word in enumerate(words):
        if " " in word or "\n" in word:
            unquoted[at] = _HIDDEN
            whole[at] = _HIDDEN if words[at - 1] in _MESSAGE_OPTIONS else word
    return Spelling(" ".join(whole), " ".join(unquoted), ignores_case)


def _forms(typed: list[str]) -> Iterator[list[str]]:
    """Yield a command as typed, and then without each wrapper such as `sudo` or `env`."""
    words = list(dropwhile(_KEYWORDS.__contains__, typed))
    if words:
        yield words
    for count, at in enumerate(wrappers.starts(words)):
        program, rest = wrappers.program_of(words[at], is_first=not count), words[at + 1 :]
        if at:
            yield words[at:]
        if program != words[at]:
            yield [program, *rest]
        if (stem := wrappers.without_extension(words[at])) not in (program, words[at]):
            yield [stem, *rest]
        if program == "git" and rest and rest[0].startswith("-"):
            yield [program, *_without_git_options(rest)]


def _without_git_options(words: list[str]) -> list[str]:
    at = 0
    while at < len(words) and words[at].startswith("-"):
        at += 2 if words[at] in _GIT_OPTIONS else 1
    return words[at:]


def _scripts(words: list[str], simple: shell.SimpleCommand) -> list[str]:
    """Return the scripts that a command hands to a shell."""
    if script := wrappers.script_of(words):
        return [script]
    if words[0] not in wrappers.SHELLS:
        return []
    return [target for operator, target in simple.redirections if operator in ("<<", "<<<")]


def _takes_powershell(word: str, in_powershell: bool) -> bool:
    program = wrappers.program_of(word, is_first=True)
    return program in wrappers.WINDOWS_SHELLS or (in_powershell and program == "eval")


def _piped_to_a_shell(commands: list[shell.SimpleCommand]) -> list[str]:
    return [
        " ".join(first.words[1:])
        for first, second in pairwise(commands)
        if first.words[:1] == ["echo"] and first.operator == "|"
        if second.words and second.words[-1] in wrappers.SHELLS
    ]


def _changed(words: list[str]) -> Iterator[str]:
    if words[:2] in (["git", "rm"], ["git", "mv"]):
        words = words[1:]
    operands = [word for word in words[1:] if not word.startswith("-")]
    if words[0] in ("cp", "mv") and operands and operands[-1].endswith(("/", ".")):
        yield from (os.path.join(operands[-1], os.path.basename(one)) for one in operands[:-1])
    if words[0] in _CHANGE_ALL:
        yield from operands
    elif words[0] in _CHANGE_LAST:
        yield from operands[-1:]
    elif words[0] == "dd":
        yield from (word[3:] for word in operands if word.startswith("of="))
    elif words[0] in ("sed", "perl") and any(re.match(r"-[a-zE]{0,3}i|--in-p", w) for w in words):
        yield from operands[1:]


def _removed(words: list[str]) -> list[str]:
    program, *rest = words[1:] if words[0] == "git" and words[1:] else words
    operands = [word for word in rest if not word.startswith("-")]
    if program == "rm" and any(re.match(r"-[a-zA-Z]{0,8}?[rR]|--recursive", w) for w in rest):
        return operands
    return operands[:-1] if program == "mv" else []


def _within(folder: str, name: str) -> str:
    return name if name.startswith("~") else os.path.join(folder, name)
