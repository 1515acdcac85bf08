"""Formats one file as a `<file>` block of a pack, which its path or text cannot break out of."""

import html
import os
import re
from collections.abc import Iterable, Iterator

from snapshots.symbols import Symbol

# An escape that is there already is escaped too, so that the text can be restored exactly.
_FRAMING = re.compile(
    r"(?:<|&(?:amp;){0,16}lt;)(?=/?(?:file|files|file_summary|directory_structure)(?![\w.:-]))"
)
_BREAKS_A_LINE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def spelled(name: str) -> str:
    """Return a file name as text, with bytes that are not UTF-8 as backslash escapes."""
    return os.fsencode(name).decode(errors="backslashreplace")


def block(path: str, content: str) -> str:
    """Return the content inside `<file>` tags, with the pack's own tags escaped."""
    if "file" in content or "directory_structure" in content:
        content = _FRAMING.sub(lambda tag: html.escape(tag[0]), content)
    ending = "\n" if content and not content.endswith("\n") else ""
    return f'<file path="{attribute(path)}">\n{content}{ending}</file>'


def outline(symbols: Iterable[Symbol]) -> Iterator[str]:
    """Yield one indented line for each symbol."""
    for symbol in symbols:
        yield f"{'  ' * symbol.depth}{symbol.line}: {symbol.signature}"


def attribute(path: str) -> str:
    """Escape a path for use as an XML attribute on one line."""
    escaped = html.escape(path, quote=False).replace('"', "&quot;")
    return _BREAKS_A_LINE.sub(lambda character: f"&#{ord(character[0])};", escaped)
