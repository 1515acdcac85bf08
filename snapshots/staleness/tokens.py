"""Splits source code into tokens, ignoring formatting: spacing, line breaks, quotes and commas."""

import hashlib
import heapq
import re
import zlib
from array import array
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

SKETCH_SIZE = 64
INDENT, DEDENT = "\x01", "\x02"

_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
# What comes before and after a whole expression.
_STARTS = frozenset(
    [":", "return", "yield", "import", "if", "elif", "while", "assert", "for", "in", "with", "del"]
)
_ENDS = frozenset([":", ";", ",", ")", "]", "}", "in", "for", "if"])

# Every closing mark is optional, so that no match fails and is tried again further on.
_PIECE = r"\n[ \t]*|\w+|\S"
_DOUBLE, _SINGLE = r'"(?:[^"\\\n]|\\.)*+"?', r"'(?:[^'\\\n]|\\.)*+'?"
_HASH = r"#[^\n]*|\"{3}(?s:.*?)(?:\"{3}|\Z)|'{3}(?s:.*?)(?:'{3}|\Z)"
_SLASH = r"//[^\n]*|/\*(?s:.*?)(?:\*/|\Z)"
_PROSE = re.compile(rf"()()({_PIECE})")
_GRAMMARS = {
    suffix: re.compile(rf"({comment})|({string})|({_PIECE})")
    for comment, string, suffixes in (
        (_HASH, f"{_DOUBLE}|{_SINGLE}", "py pyi rb toml"),
        (_SLASH, f"{_DOUBLE}|{_SINGLE}", "js jsx mjs cjs ts tsx mts cts php css scss dart"),
        (_SLASH, _DOUBLE, "c h cc cpp hpp cs go rs java kt kts swift scala json"),
    )
    for suffix in suffixes.split()
}
_INDENTED = frozenset({"py", "pyi", "yaml", "yml"})
_COMMENT_WORD = re.compile(r"\w+|[^\s#*/'\"]")


def of(path: str, source: str) -> list[str]:
    """Return the tokens of source with Unix line ends. Indents stay where they have meaning."""
    suffix = PurePosixPath(path).suffix[1:].lower()
    pieces = _pieces(_GRAMMARS.get(suffix, _PROSE), f"\n{source}\n")
    return list(
        _without_layout(_without_outer_parentheses(list(pieces)), keeps_indents=suffix in _INDENTED)
    )


def digest(spelled: str) -> str:
    return hashlib.sha256(spelled.encode()).hexdigest()[:32]


def sketch(tokens: list[str]) -> bytes:
    """Return a MinHash sketch: the smallest hashes of all runs of three tokens."""
    runs = set(zip(["", "", *tokens], ["", *tokens], tokens, strict=False))
    hashes = {zlib.crc32(" ".join(run).encode()) for run in runs}
    return array("I", heapq.nsmallest(SKETCH_SIZE, hashes)).tobytes()


def likeness(one: bytes, other: bytes) -> float:
    """Estimate from two sketches which share of their runs two texts have in common."""
    ours, theirs = set(array("I", one)), set(array("I", other))
    sample = heapq.nsmallest(SKETCH_SIZE, ours | theirs)
    return len((ours & theirs).intersection(sample)) / len(sample) if sample else 0.0


def _pieces(grammar: re.Pattern[str], source: str) -> Iterator[str]:
    for comment, string, piece in grammar.findall(source):
        if comment:
            # Each word is marked, as a comment may be wrapped anew but must not pass for code.
            yield from (f"#{word}" for word in _COMMENT_WORD.findall(comment))
        elif string:
            yield '"' + string[1:].removesuffix(string[0]).replace("\\'", "'").replace('\\"', '"')
        else:
            yield '"' if piece == "'" else piece


def _without_outer_parentheses(pieces: list[str]) -> list[str]:
    """Drop parentheses around a whole expression, which only let it span lines.

    They become marks that `_without_layout` counts as brackets but does not emit.
    """
    solid = [at for at, piece in enumerate(pieces) if piece[0] not in "\n#"]
    words = ["", "", *(pieces[at] for at in solid), ";"]
    opened, listing = [], set()
    for n, at in enumerate(solid):
        if pieces[at] in _OPENERS:
            opened.append(n)
        elif pieces[at] == "," and opened:
            listing.add(opened[-1])
        elif pieces[at] in _CLOSERS and opened:
            start = opened.pop()
            if pieces[at] != ")" or not (
                words[n + 3] in _ENDS or (not opened and pieces[at + 1][0] in "\n#")
            ):
                continue
            earlier, before = words[start : start + 2]
            is_item = before == "," or before in _OPENERS
            if start not in listing if is_item else _starts_expression(earlier, before):
                pieces[solid[start]], pieces[at] = INDENT, DEDENT
    return pieces


def _starts_expression(earlier: str, before: str) -> bool:
    if before == ">":
        return earlier == "="
    return earlier not in ("=", "!", "<", ">") if before == "=" else before in _STARTS


def _without_layout(pieces: Iterable[str], *, keeps_indents: bool) -> Iterator[str]:
    depth, levels, width, has_comma = 0, list[int](), None, False
    for piece in pieces:
        if piece[0] == "\n":
            width = len(piece.expandtabs()) if keeps_indents and not depth else None
            continue
        if width is not None:
            yield from _indent_changes(levels, width)
            width = None
        closes = piece in _CLOSERS or piece == DEDENT
        if has_comma and not closes:
            yield ","
        has_comma = piece == ","
        depth = max(depth + (piece in _OPENERS or piece == INDENT) - closes, 0)
        if piece not in (",", ";", INDENT, DEDENT):
            yield piece


def _indent_changes(levels: list[int], width: int) -> Iterator[str]:
    """Yield the indents or dedents that lead to `width`.

    The first line sets the margin, so a method reads the same in any class.
    """
    while len(levels) > 1 and width < levels[-1]:
        levels.pop()
        yield DEDENT
    if not levels or width > levels[-1]:
        if levels:
            yield INDENT
        levels.append(width)
