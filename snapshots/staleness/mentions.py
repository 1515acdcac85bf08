"""Finds the paths and the names of code that an entry's text mentions."""

import os
import posixpath
import re
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

from memory.core import limits

MAX_PATHS = 200
MAX_NAMES = 20

# How many parts of one word are tried as a path, and how far into a sentence without spaces.
MAX_SPANS = 100
UNSPACED_REACH = 24

# Scripts whose words may touch a path: Thai, Lao, kana, Chinese characters and Hangul.
_SCRIPTS = "[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
# Their letters are all replaced by this one, since such wide ranges are slow to compile.
_UNSPACED = "字"
# These may be part of a path, as in `app/(shop)/[id]/@modal`, or stand around one.
_MARKS = re.escape("()[]{}@+~:#$%&=*!?'")
_RUN = re.compile(rf"[\w./\\{_MARKS}-]++")
_URL = re.compile(r"://[\w./~:@%?#&=+,;!$*-]*+", re.ASCII)
_START = re.compile(rf"(?<![^{_MARKS}{_UNSPACED}])|(?<![/\\])(?=[{_UNSPACED}])|(?<=^_)|(?<=^__)")
_END = re.compile(rf"(?=[._-]{{0,3}}+(?:[{_MARKS}]|$))|(?<![{_UNSPACED}])(?=\.?[{_UNSPACED}])")
_SYMBOL = re.compile(rf"(?:::?|#)(?:[{_UNSPACED}][\w-]*+|(?:(?![{_UNSPACED}])[\w.:$-])++)")
_IN_A_PATH = re.compile(rf"[/\\][{_MARKS}]*+$")
_GOES_ON = re.compile(r"(?!\*)[^/\\]*?(?:[/\\]|\.\w)")
_IDENTIFIER = r"[A-Za-z_]\w{2,99}+(?:(?:\.|::)[A-Za-z_]\w{0,99}+){0,3}+"
_CODE = re.compile(
    rf"`({_IDENTIFIER})[`(]|(?<![\w./\\:-])(?:({_IDENTIFIER})\((?!s\))"
    rf"|[Tt]he ({_IDENTIFIER}) (?:function|method|class)\b|({_IDENTIFIER})(?![/\\-]))",
    re.ASCII,
)
_COMPOUND = re.compile(r"[A-Za-z0-9]_[A-Za-z]|[a-z][A-Z]")
_QUOTED = re.compile(r"`([^`\n]{1,300}+)`|\"([^\"\n]{1,300}+)\"")
_PLACE = re.compile(r"::?|#")
_LINES = re.compile(r"L?\d+(?:[-:]L?\d+)?")
_NAME = re.compile(r"(`?)([A-Za-z_]\w*+)(\(?)")
_LOOKS_LIKE_CODE = re.compile(r".[_A-Z]")
_WITHOUT_SUFFIX = re.compile(r"[A-Z][a-z]{2,12}file|justfile|README|LICENSE|CODEOWNERS")


def paths_in(words: str, exists: Callable[[str], bool]) -> list[str]:
    """Return the paths that the text names, each with any symbol after it.

    Only the checkout can tell where a path begins and ends among brackets, or in a script without
    spaces, so each word gives its longest parts that exist.
    """
    runs = dict.fromkeys(filter(_may_be_a_path, _RUN.findall(_URL.sub(" ", words))))
    found = [path for run in islice(runs, MAX_PATHS) for path in _within(run, exists)]
    quoted = ("".join(pair) for pair in _QUOTED.findall(words))
    found += [one for one in quoted if " " in one and _may_be_a_path(one)][:MAX_PATHS]
    return list(dict.fromkeys(found))


def _within(run: str, exists: Callable[[str], bool]) -> Iterator[str]:
    taken, masked = 0, run if run.isascii() else re.sub(_SCRIPTS, _UNSPACED, run)
    for start, end in islice(_spans(masked), MAX_SPANS):
        if start >= taken and exists(run[start:end]):
            symbol = _SYMBOL.match(masked, end)
            taken = symbol.end() if symbol else end
            yield run[start:taken].rstrip(".:-")


def _spans(run: str) -> Iterator[tuple[int, int]]:
    """Yield the parts of a word that may be a path, leftmost and longest first.

    A mere part of a longer path, such as `src/` of `src/a.py`, is left out.
    """
    ends = [match.start() for match in _END.finditer(run)][:UNSPACED_REACH]
    ends = [at for at in ends if not (_IN_A_PATH.search(run, 0, at) and _GOES_ON.match(run, at))]
    for match in _START.finditer(run):
        start = match.start()
        is_near = not run[start : start + UNSPACED_REACH].isalpha() or len(run) < UNSPACED_REACH
        if is_near and not _IN_A_PATH.search(run, 0, start):
            spans = ((start, end) for end in reversed(ends) if end > start)
            yield from (span for span in spans if _may_be_a_path(run[slice(*span)]))


def symbols_in(words: str) -> list[str]:
    """Return words that can only be code: `total`, total(), Cart.total(), get_user, getUser."""
    found = (
        "".join(marked) or bare
        for *marked, bare in _CODE.findall(_URL.sub(" ", words))
        if any(marked) or _COMPOUND.search(bare)
    )
    return list(dict.fromkeys(name.replace("::", ".") for name in found))[:MAX_NAMES]


def names_in(words: str) -> list[str]:
    """Return words that are written as code: `total`, total(), MAX_ITEMS, getUser."""
    found = (
        name
        for tick, name, call in _NAME.findall(words)
        if tick or call or _LOOKS_LIKE_CODE.search(name)
    )
    return list(dict.fromkeys(found))[:MAX_NAMES]


def readings(named: str, top: Path, *, with_symbol: bool = True) -> Iterator[tuple[str, str]]:
    """Yield the (path, symbol) pairs that `named` may mean, first as a path alone.

    A path that leads out of `top` yields nothing.
    """
    pairs = [(named, "")]
    if with_symbol and (mark := _PLACE.search(named, 1)):
        symbol = named[mark.end() :].replace("::", ".").removesuffix("()").strip()
        pairs.append((named[: mark.start()], "" if _LINES.fullmatch(symbol) else symbol))
    for path, symbol in pairs:
        path = posixpath.normpath(path.replace("\\", "/")).removeprefix(f"{top.as_posix()}/")
        is_elsewhere = os.path.splitdrive(path)[0]
        if (
            path != "."
            and not is_elsewhere
            and path.partition("/")[0] not in ("", "..", "~", ".git")
        ):
            yield path, symbol


def _may_be_a_path(run: str) -> bool:
    if len(run) > limits.PATH_CHARS:
        return False
    return "." in run or "/" in run or "\\" in run or bool(_WITHOUT_SUFFIX.search(run))
