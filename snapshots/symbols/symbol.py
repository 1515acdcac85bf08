"""Defines `Symbol`, which describes one definition or heading."""

from typing import NamedTuple

MAX_SIGNATURE_CHARS = 240


class Symbol(NamedTuple):
    name: str
    qualified: str  # with what holds it, in every language joined by dots: Cart.total
    kind: str
    start: int  # byte offsets of the whole definition, with its decorators
    end: int
    line: int  # counted from 1
    end_line: int
    signature: str
    depth: int  # how many other symbols of the file enclose it


def as_signature(source: bytes) -> str:
    """Return `source` on one short line."""
    text = " ".join(source[: MAX_SIGNATURE_CHARS * 8].decode(errors="replace").split())
    text = text.replace("( ", "(").replace(", )", ")").replace(" )", ")")
    if len(text) > MAX_SIGNATURE_CHARS:
        return text[: MAX_SIGNATURE_CHARS - 1] + "…"
    return text
