"""One file's block in a pack, which neither its path nor its text can break out of."""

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
    """A file's name as text. Bytes that are not UTF-8 are spelled out, as in `caf\\xe9.py`."""
    return os.fsencode(name).decode(errors="backslashreplace")


def block(path: str, content: str) -> str:
    if "file" in content or "directory_structure" in content:
        content = _FRAMING.sub(lambda tag: html.escape(tag[0]), content)
    ending = "\n" if content and not content.endswith("\n") else ""
    return f'<file path="{attribute(path)}">\n{content}{ending}</file>'


def outline(symbols: Iterable[Symbol]) -> Iterator[str]:
    for symbol in symbols:
        yield f"{'  ' * symbol.depth}{symbol.line}: {symbol.signature}"


def attribute(path: str) -> str:
    escaped = html.escape(path, quote=False).replace('"', "&quot;")
    return _BREAKS_A_LINE.sub(lambda character: f"&#{ord(character[0])};", escaped)
