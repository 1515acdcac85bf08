"""Replaces secrets in text with markers such as `[redacted:github-token]`.

This runs on every prompt, so a pattern is compiled only once the text holds its cue. To stay
linear, a pattern is bounded, or starts only at the start of a run, or consumes what it scans.
"""

from collections.abc import Iterator
from functools import partial

from memory.core.errors import AisquareError
from memory.core.redaction import named, personal, prose, shapes, tables, vendors
from memory.core.redaction.spans import MARKER, Finder, Span, matches

LEVELS = ("off", "standard", "strict")
_IN_SENTENCES = bytes(code for code in range(128) if chr(code).isalpha() or chr(code) in " \n.,?")
_WITHOUT_DIGITS = "'\"`:;-_/()[]{}<>=|+~\\\t\r"


def redact(text: str, level: str = "standard", *, keep_lines: bool = False) -> str:
    """Return `text` without its secrets; the `strict` level also removes personal data.

    With `keep_lines`, a secret of several lines leaves them empty, so that none changes its number.
    """
    if level not in LEVELS:
        message = f"{level!r} is not a redaction level. Use off, standard or strict."
        raise AisquareError("invalid_value", message)
    if level == "off":
        return text
    # A marker can uncover a secret that was glued to the one it replaced.
    for _ in range(4):
        before = text
        for find in _finders(text, strict=level == "strict"):
            text = _replace(text, find(text), keep_lines)
        if text == before:
            break
    return text


def _finders(text: str, *, strict: bool) -> list[Finder]:
    """Return the searches whose cues are in `text`, the most specific first."""
    # One byte for each character keeps the offsets, and is quicker to search.
    data = text.encode("ascii", "replace")
    lower = data.lower().decode()
    found: list[Finder] = []
    runs = vendors.long_words(text, data)
    # Most sentences have no digit or sign. In those, only a password told in English is looked for.
    marks = data.translate(None, _IN_SENTENCES).decode()
    if runs or marks or "pass" in lower:
        if "-" in marks and "PRIVATE KEY" in text:
            found.append(partial(matches, "private-key", shapes.PRIVATE_KEY, shapes.holds_key_data))
        found += vendors.finders(runs.values(), lower) if runs else ()
        parts = named.parts_in(lower)
        found += shapes.finders(lower, parts)
        found += named.finders(lower, parts, runs) if parts else ()
        is_odd = bool(runs or marks.strip(_WITHOUT_DIGITS))
        passwords = prose.names_in(text, lower, parts, is_odd=is_odd)
        found += tables.finders(lower, passwords) if is_odd else ()
        found += prose.finders(lower, parts, passwords, is_odd=is_odd)
    if strict:
        found += (
            partial(matches, kind, pattern, check)
            for kind, cue, pattern, check in personal.SHAPES
            if cue in lower
        )
    return found


def _replace(text: str, spans: Iterator[Span], keep_lines: bool) -> str:
    pieces, done = [], 0
    for start, end, kind in spans:
        pieces += [text[done:start], f"{MARKER}{kind}]"]
        if keep_lines:
            pieces.append("\n" * text.count("\n", start, end))
        done = end
    return "".join(pieces) + text[done:]
