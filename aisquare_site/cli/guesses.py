"""Turns a command line that was a guess into the lines that it may have meant.

Each rule below proposes lines, and the real parsers say which of them would run.
"""

import difflib
import re
import shlex
from argparse import ArgumentParser
from collections.abc import Iterable, Iterator
from itertools import islice, takewhile
from typing import Any

from aisquare_site.cli import commands, synonyms
from memory.cli.arguments import GLOBAL_FLAGS, HelpRequested, UsageError
from memory.cli.keywords import subcommands
from memory.core.errors import AisquareError

Line = list[str]

MAX_OFFERED = 3
# Longer arguments are not repeated.
MAX_CHARS = 2_000
# How alike a typo and its word are. Two swapped letters of four give 0.75.
ALIKE = 0.74
ID = re.compile(r"[a-z]{3}_\w+|(?=.*\d)[a-z\d]{4,}|[a-hjkmnp-tv-z]{8}")
FLAG = re.compile(r"--?[a-z][a-z-]*")
REQUIRED = re.compile(r"the following arguments are required: (.+?)\. See")
GLOBAL = [flag for argument in GLOBAL_FLAGS for flag in argument.flags]
COMMANDS = {word: to for words, to in synonyms.COMMANDS.items() for word in words.split()}
NOUNS = {word: to for words, to in synonyms.NOUNS.items() for word in words.split()}
VERBS = [row.split() for row in synonyms.VERBS]
FLAGS = [row.split() for row in synonyms.FLAGS]
SEARCHES = next(row for row in VERBS if "search" in row)


class GuessError(UsageError):
    """A usage error that offers command lines, ready to paste."""

    def __init__(self, fault: str, lines: Iterable[Line]) -> None:
        self.suggestions = [shlex.join(["aisquare", *line]) for line in lines]
        offered = " or ".join(f"`{line}`" for line in self.suggestions)
        super().__init__(f"{fault} Did you mean {offered}?")

    def as_json(self) -> dict[str, Any]:
        return super().as_json() | {"suggestions": self.suggestions}


def pointed(problem: UsageError, name: str, words: Line) -> UsageError:
    """Return the error with the lines that may have been meant, or as it is if there are none."""
    if not name and words == ["-v"]:
        return GuessError("Name a command.", [["--version"]])
    flags, words = _global_flags(words)
    if sum(map(len, words)) > MAX_CHARS:
        words = [*takewhile(lambda word: len(word) < 20, words[:1]), "..."]
    if not (lines := _runnable(_proposals(name, words), [name, *words])):
        return problem
    lines = _by_words(lines[0]) or lines
    return GuessError(
        problem.message.partition(" See `")[0], (_with(line, flags) for line in lines)
    )


def refuse_verb_as_text(name: str, words: Line) -> None:
    """Raise for `note list` and the like. After `--` the word is text."""
    flags, rest = _global_flags(words)
    if rest in (["list"], ["ls"], ["show"], ["help"]):
        meant = [name, "--help"] if rest == ["help"] else synonyms.NOT_TEXT[name].split()
        fault = f"`{name}` has no verbs, and would store {rest[0]!r} only after `--`."
        raise GuessError(fault, [[*meant, *flags]])


def _proposals(name: str, words: Line) -> Iterator[list[Line]]:
    """Yield groups of lines, the likeliest group first."""
    if name in commands.installed([name]):
        yield from _within([name], words)
        return
    if not name and words:
        name, *words = words
    word, *parts = re.split(r"[-_:.\s]+", name.lower().strip("-/ "))
    if parts:
        yield from _named(word + "".join(parts), words)
        yield from _named(word, [*parts, *words])
    else:
        yield from _named(word, words)
    known = [*commands.installed(), *COMMANDS, *NOUNS, "help"]
    known += [verb for owner in commands.installed(synonyms.WITH_VERBS) for verb in _verbs([owner])]
    for close in _close("-".join([word, *parts]), known):
        yield from _named(close, words)


def _named(word: str, words: Line) -> Iterator[list[Line]]:
    """Propose lines for a first word that is a command, a thing, a synonym or a verb."""
    if word == "help":
        yield [[word, *words]]
    if words and (path := _noun(words[0].lower())) and _alike(word, _verbs(path)):
        yield _with_verb(path, word, words[1:])
    owners = commands.installed(synonyms.WITH_VERBS)
    if any(one.startswith("tsk_") for one in words):
        owners = ["task"]
        yield _with_verb(owners, word, words)
    if word in COMMANDS:
        yield [[*line.split(), *words] for line in COMMANDS[word]]
    if path := _noun(word):
        yield [[*path, *words]] if words or not _verbs(path) else []
        yield from _within(path, words)
    yield [[owner, word, *words] for owner in owners if word in _verbs([owner])]
    things = [owner for owner in owners if owner in synonyms.THINGS]
    yield [line for owner in things for line in _with_verb([owner], word, words)]


def _within(path: Line, words: Line) -> Iterator[list[Line]]:
    """Propose lines for a command that exists, with words that it does not take."""
    verbs, (first, *rest) = _verbs(path), words or [""]
    word, related = first.lower(), commands.installed(synonyms.RELATED.get(path[0], ()))
    if word == "help":
        yield [[*path, *rest, "--help"]]
    if first in verbs:
        yield from _within([*path, first], rest)
    elif not verbs:
        if len(path) == 1:
            yield [[*path, *rest]] if rest and _alike(word, ["add", "list", "show"]) else []
            yield from (_with_verb([other], word, rest) for other in related)
        yield [[*path, *words]]
    elif not first or first.startswith("-"):
        yield _with_verb(path, "list", words)
        yield _with_verb(path, "show", words)
        yield [[*path, "--help"]] if _close(first, ["--help"]) else []
    else:
        yield [[*path, word, *rest]] if word in verbs else []
        for other in related:
            yield [[other, word, *rest]] if word in _verbs([other]) else []
        yield from (_with_verb(one, word, rest) for one in (path, *([name] for name in related)))
        if _noun(word) or word in SEARCHES:
            yield from _named(word, rest)
        if ID.fullmatch(first) or (first[0].isupper() and path == ["wiki"]):
            yield _with_verb(path, "show", words)
        for close in _close(word, [*verbs, *(one for row in VERBS for one in row)]):
            yield _with_verb(path, close, rest)
        if " " in first or len(rest) > 1:
            yield _with_verb(path, "add", words)


def _with_verb(path: Line, word: str, words: Line) -> list[Line]:
    """Return the line with the command's own verb for the word. To show no one thing is to list."""
    verbs = _verbs(path)
    found = _alike(word, verbs)[:1]
    if found in (["show"], ["get"]) and not words and "list" in verbs:
        found = ["list"]
    return [[*path, verb, *words] for verb in found]


def _alike(word: str, known: list[str]) -> list[str]:
    """Return those of the verbs or flags that mean what the word does, the nearest first."""
    return [one for row in [[word], *VERBS, *FLAGS] if word in row for one in row if one in known]


def _noun(word: str) -> Line:
    """Return the command for a thing, in the singular or the plural."""
    for form in (word, word.removesuffix("s"), re.sub("ies$", "y", word), f"{word}s"):
        if commands.installed((path := NOUNS.get(form, form).split())[:1]):
            return path
    return []


def _mended(parser: ArgumentParser, words: Line) -> Line:
    """Respell unknown flags, and join the words of a text that was typed without quotes."""
    flags = list(parser._option_string_actions)
    words = [
        [*_alike(word, flags), *_close(word, flags), word][0] if FLAG.fullmatch(word) else word
        for word in words
    ]
    plain = list(takewhile(lambda word: not word.startswith("-"), words))
    takes = [one.metavar for one in parser._actions if not one.option_strings]
    is_text = len(plain) > 1 and takes in (["TEXT"], ["TITLE"], ["REQUEST"])
    return [" ".join(plain), *words[len(plain) :]] if is_text else words


def _runnable(groups: Iterable[list[Line]], typed: Line) -> list[Line]:
    """Return the lines of the first group that has any that parse.

    Failing that, return the help of the first command that would do but for its arguments.
    """
    fallback: list[Line] = []
    for group in groups:
        if fitting := [fitted for line in group if (fitted := _fitted(line, typed))]:
            return fitting[:MAX_OFFERED]
        others = [path for line in group if (path := _path(line)) != typed[: len(path)]]
        fallback = fallback or [[*path, "--help"] for path in others[:1]]
    return fallback


def _fitted(line: Line, typed: Line) -> Line:
    """Return the line if it parses, or can be mended, with placeholders for what it lacks."""
    if not (path := _path(line)):
        return line if line[0] in ("help", "--version") else []
    parser, given = _parser(path), line[len(path) :]
    for words in (given, _mended(parser, given)):
        if (tried := [*path, *words]) == typed:
            continue
        try:
            commands.command(path[0]).parse(path[0], tried[1:])
        except HelpRequested:
            pass
        except AisquareError as problem:
            unknown = set(filter(FLAG.fullmatch, words)) - set(parser._option_string_actions)
            if unknown or not (lacks := REQUIRED.match(problem.message)):
                continue
            for name in lacks[1].split(", "):
                tried += [name, "TEXT"] if name.startswith("-") else [name.upper()]
        return tried
    return []


def _by_words(line: Line) -> list[Line]:
    """Offer a search too, if the line would remove an entry that is named by its words."""
    words = list(takewhile(lambda word: not word.startswith("-"), line[2:]))
    if line[:2] != ["context", "remove"] or words == ["ID"] or all(map(ID.fullmatch, words)):
        return []
    search = ["context", "search", *words]
    # One word may still be the end of an id.
    return [search, [*line[:2], "ID"]] if " " in " ".join(words) else [line, search]


def _path(line: Line) -> Line:
    """Return the words at the line's start that name a command and its verbs."""
    path = commands.installed(line[:1])
    while path and set(line[len(path) :][:1]) & set(_verbs(path)):
        path.append(line[len(path)])
    return path


def _parser(path: Line) -> ArgumentParser:
    parser: ArgumentParser = commands.command(path[0]).create_parser("aisquare", path[0])
    for verb in path[1:]:
        parser = subcommands(parser)[verb]
    return parser


def _verbs(path: Line) -> list[str]:
    return list(subcommands(_parser(path)))


def _close(word: str, known: Iterable[str]) -> list[str]:
    """Return the known words that the word may be the start of, or a typo of."""
    known = list(dict.fromkeys(known))
    begun = [one for one in known if len(word.strip("-")) > 2 and one.startswith(word)]
    return begun + difflib.get_close_matches(word[:40], known, MAX_OFFERED, ALIKE)


def _global_flags(words: Line) -> tuple[Line, Line]:
    """Part the global flags, which may stand anywhere, from the other words."""
    flags: Line = []
    rest: Line = []
    left = iter(words)
    for word in left:
        if word == "--":
            rest += [word, *left]
        elif word.partition("=")[0] in GLOBAL:
            flags += [word, *islice(left, int(word == "--profile"))]
        else:
            rest.append(word)
    return flags, rest


def _with(line: Line, flags: Line) -> Line:
    end = line.index("--") if "--" in line else len(line)
    return [*line[:end], *flags, *line[end:]]
