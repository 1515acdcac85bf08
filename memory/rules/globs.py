"""Matches a rule's globs against commands and paths.

The syntax is the same whether a glob was entered by hand, imported or synced.
"""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate
from functools import lru_cache
from itertools import islice, product

from memory.core import text
from memory.core.parsers import shell, wrappers
from memory.rules.shellcalls import ShellCall, Spelling

MAX_ALTERNATIVES = 256

_BRACES = re.compile(r"(?<![\\$])\{([^{},]*,[^{}]*|(?<=\.\{)\w+)\}")
_BRACKETS = re.compile(r"(\\[][(){}]|\[[!^]?[^][\\/]+\]|\[)")
# A folder of a web framework's routes, such as `[id]` or `[[...slug]]`.
_ROUTE = re.compile(r"\[\[?(?:\.\.\.)?[A-Za-z_]{2,}\]\]?")
_SHORT_OPTION = re.compile(r"(?<![^\s*])(-[A-Za-z]{1,3})(?![\w-])")
_WINDOWS_SEPARATOR = re.compile(r"\\(?![][(){}])")


def alternatives(glob: str) -> list[str]:
    """Return the glob with each `{a,b}` expanded. Stop once past `MAX_ALTERNATIVES`."""
    plain, at = [glob], 0
    while at < len(plain) <= MAX_ALTERNATIVES:
        if braces := _BRACES.search(one := plain[at]):
            before, after = one[: braces.start()], one[braces.end() :]
            plain[at : at + 1] = [before + part.strip() + after for part in braces[1].split(",")]
        else:
            at += 1
    return list(dict.fromkeys(plain))


def matches_command(glob: str, call: ShellCall) -> bool:
    return any(_has_sequence(wanted, call) for wanted in _commands_of(glob))


def _has_sequence(wanted: list[Callable[[Spelling], object]], call: ShellCall) -> bool:
    """Return whether the call has these commands one after another, as `curl * | sh` needs."""
    starts: Sequence[int] = range(len(call.commands) - len(wanted) + 1 if wanted else 0)
    for offset, fits in enumerate(wanted):
        starts = [at for at in starts if any(map(fits, call.commands[at + offset]))]
    return bool(starts)


@lru_cache(maxsize=4096)
def _commands_of(glob: str) -> list[list[Callable[[Spelling], object]]]:
    """Return the tests for each reading of a glob: as written, and as Windows would take it."""
    readings = []
    for plain in dict.fromkeys([glob, *alternatives(glob)]):
        slashed = _words_of(_WINDOWS_SEPARATOR.sub("/", plain))
        bare = tuple((wrappers.without_extension(first), *rest) for first, *rest in slashed)
        readings += [_words_of(plain), bare]
    return [[_matcher(" ".join(words)) for words in one] for one in dict.fromkeys(readings)]


def _words_of(glob: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(one.words) for one in shell.parse(glob).commands if one.words)


def _matcher(glob: str) -> Callable[[Spelling], object]:
    """Return a test for one command, which may have more arguments than the glob.

    A glob that starts with a wildcard ignores quoted arguments, such as a commit message.
    """
    # Brackets are text here: as a set of letters, `*[skip ci]*` would fit nearly every command.
    pattern = f"{glob.removesuffix(' *')} *".replace("[", "[[]")
    exact, is_wild = _compiled(pattern).match, glob.startswith(("*", "?"))

    def fits(command: Spelling) -> object:
        line = f"{command.unquoted if is_wild else command.whole} "
        if command.ignores_case:
            return _compiled(_folded(pattern)).match(_folded(line))
        return exact(line)

    return fits


@lru_cache(maxsize=64)
def _folded(line: str) -> str:
    """Return a line in lower case, except for its short options: `-d` is not `-D`."""
    parts = _SHORT_OPTION.split(line)
    return "".join(part if at % 2 else part.lower() for at, part in enumerate(parts))


def matches_path(glob: str, parts: Sequence[str], *, ignore_case: bool = False) -> bool:
    """Match a path as .gitignore does: a bare name fits at any depth, and a folder covers its
    files.
    """
    glob, *names = (text.normalised("NFC", one) for one in (glob, *parts))
    if ignore_case:
        glob, names = glob.lower(), [name.lower() for name in names]
    return any(_matches_parts(pattern, names) for pattern in _paths_of(glob))


def lies_below(glob: str, parts: Sequence[str]) -> bool:
    """Return whether the glob can match a path inside the folder `parts`, as for `rm -r`.

    The folder comes from a shell command, so its name may contain a `*` too.
    """
    return any(
        len(parts) <= len(pattern)
        and all(
            wanted != "**" and (_fits(wanted, name) or _fits(name, wanted))
            for wanted, name in zip(pattern, parts, strict=False)
        )
        # Otherwise a rule on `*/gen` would apply to every folder.
        and not set(pattern[0]) <= set("*?")
        for pattern in _paths_of(glob)
    )


@lru_cache(maxsize=4096)
def _paths_of(glob: str) -> list[list[str]]:
    patterns = []
    for plain in dict.fromkeys([glob, *alternatives(glob)]):
        path = _WINDOWS_SEPARATOR.sub("/", plain)
        if parts := [part for part in path.split("/") if part not in ("", ".")]:
            patterns.append(parts if "/" in path.rstrip("/") else ["**", *parts])
    return patterns


def _matches_parts(pattern: list[str], names: list[str]) -> bool:
    reached = {0}
    for wanted in pattern:
        if wanted == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {at + 1 for at in reached if at < len(names) and _fits(wanted, names[at])}
        if not reached:
            return False
    return True


def _fits(wanted: str, name: str) -> bool:
    return any(_compiled(reading).match(name) for reading in _patterns_of(wanted))


@lru_cache(maxsize=4096)
def _patterns_of(part: str) -> list[str]:
    """Return the fnmatch patterns for one part of a path.

    `[jt]` matches one of its letters, and also itself, because some files have such names.
    """
    if _ROUTE.fullmatch(part):
        return [part.replace("[", "[[]")]
    choices = []
    for at, piece in enumerate(_BRACKETS.split(part)):
        itself = piece.removeprefix("\\").replace("[", "[[]")
        is_set = at % 2 and len(piece) > 2
        choices.append([piece.replace("[^", "[!"), itself] if is_set else [itself])
    every = islice(product(*choices), MAX_ALTERNATIVES // 16)
    return [*map("".join, every), part.replace("[", "[[]")]


@lru_cache(maxsize=4096)
def _compiled(glob: str) -> re.Pattern[str]:
    """Compile a glob. The pattern from `translate` never backtracks over an earlier star."""
    return re.compile(translate(glob))
