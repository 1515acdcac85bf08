"""Replace secrets in text with markers such as `[redacted:github-token]`.

This runs on every prompt, so a pattern is compiled only once the text holds its cue. To stay
linear, a pattern is bounded, or starts only at the start of a run, or consumes what it scans.
"""

from collections.abc import Iterator
from functools import partial

from memory.core.redaction import named, personal, shapes, vendors
from memory.core.redaction.spans import MARKER, Finder, Shape, Span, matches

LEVELS = ("off", "standard", "strict")


def redact(text: str, level: str = "standard", *, keep_lines: bool = False) -> str:
    """Return `text` without its secrets; the `strict` level also removes personal data.

    With `keep_lines`, a secret of several lines leaves them empty, so that none changes its number.
    """
    if level not in LEVELS:
        from memory.core.errors import AisquareError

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


def _finders(text: str, *, strict: bool) -> Iterator[Finder]:
    """The searches whose cues are in `text`, the most specific first."""
    lower = text.lower()
    words = lower.split(maxsplit=named.FEW_WORDS)
    if "PRIVATE KEY" in text:
        yield partial(matches, "private-key", shapes.PRIVATE_KEY, shapes.holds_key_data)
    yield from vendors.finders(text, words)
    yield from _cued(shapes.SHAPES, lower)
    yield from named.finders(lower, words)
    if strict:
        yield from _cued(personal.SHAPES, lower)


def _cued(known: tuple[Shape, ...], lower: str) -> list[Finder]:
    return [
        partial(matches, kind, pattern, check)
        for kind, cue, pattern, check in known
        if cue in lower
    ]


def _replace(text: str, spans: Iterator[Span], keep_lines: bool) -> str:
    pieces, done = [], 0
    for start, end, kind in spans:
        pieces += [text[done:start], f"{MARKER}{kind}]"]
        if keep_lines:
            pieces.append("\n" * text.count("\n", start, end))
        done = end
    return "".join(pieces) + text[done:]
