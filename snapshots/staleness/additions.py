"""Tells a file that was only added to from one that was changed.

New definitions and imports anywhere, and new lines at the end, leave the code that was there as it
was. A tie keeps a `Baseline`, which holds hashes alone.
"""

import re
import zlib
from bisect import bisect_left
from collections.abc import Iterable
from typing import TypedDict

from snapshots.staleness import comments, tokens
from snapshots.staleness.definitions import DefinitionSpan
from snapshots.symbols.languages import MARKDOWN, language_of

_IMPORT = re.compile(
    r"^(?:import|from|use|using|require|#include)[ \t](?:[^\n({]|\([^)]*+\)?|\{[^}]*+\}?)*+",
    re.MULTILINE,
)
_STATEMENT = re.compile(r"^(?!(?:else|elif|except|finally)\b)[^\s.]", re.MULTILINE)
_DEFINED = re.compile(
    r"^(?:(?:export|async|const|let|var)[ \t]++){0,3}"
    r"(?:(?:def|class|function)[ \t]++(\w++)|([\w.-]++)(?:[ \t]*+[:?+]?[:=]|\.\w++\(|\[))",
    re.MULTILINE,
)


class Baseline(TypedDict):
    """Hashes of a file's tokens without its imports, of its imports, and of its definitions."""

    # The digest and length of the tokens.
    digest: str
    length: int
    imported: list[int]
    defined: list[int]


def baseline(path: str, source: bytes, outline: list[DefinitionSpan]) -> Baseline:
    body, imported = _split(path, source)
    spelled = _spelled(path, body)
    return Baseline(
        digest=tokens.digest(spelled),
        length=len(spelled),
        imported=sorted(imported),
        defined=sorted(_hashes(span.qualified for span in outline)),
    )


def only_added(known: Baseline, path: str, source: bytes, outline: list[DefinitionSpan]) -> bool:
    """Return whether the file has only gained code since `known`.

    With an empty `outline`, only imports and lines at the end are recognised as new.
    """
    body, imported = _split(path, _without_new(known, source, outline))
    spelled, length = _spelled(path, body), known["length"]
    if not imported.issuperset(known["imported"]):
        return False
    if tokens.digest(spelled[:length]) != known["digest"]:
        return False
    if len(spelled) == length:
        return True
    # The old text must end where a statement does, and nothing after it may set its names anew.
    starts = [match.start() for match in _STATEMENT.finditer(body)]
    at = bisect_left(starts, length, key=lambda start: len(_spelled(path, body[:start])))
    if not length or at == len(starts):
        return False
    old, new = body[: starts[at]], body[starts[at] :]
    return len(_spelled(path, old)) == length and not _set_in(old) & _set_in(new)


def _without_new(known: Baseline, source: bytes, outline: list[DefinitionSpan]) -> bytes:
    """Remove the new definitions. A new field or enum member changes its type, so it stays."""
    defined, kept, at = set(known["defined"]), [], 0
    for span in outline:
        is_new = not _hashes([span.qualified]) <= defined
        if is_new and span.kind != "field" and span.start >= at:
            kept.append(source[at : span.start])
            at = span.end
    return b"".join([*kept, source[at:]])


def _split(path: str, source: bytes) -> tuple[str, set[int]]:
    """Return the code without its imports, and hashes of the imported names."""
    code = comments.without(path, source.decode(errors="replace"))
    if language_of(path, source) in (None, MARKDOWN):
        return code, set()
    imported = (name for line in _IMPORT.findall(code) for name in _imported_by(line))
    return _IMPORT.sub("", code), _hashes(imported)


def _imported_by(statement: str) -> list[str]:
    words = re.findall(r"[\w./@-]+", statement)
    module = words[words.index("from") + 1] if "from" in words[:-1] else ""
    return [f"{module} {word}" for word in words]


def _set_in(code: str) -> set[str]:
    return {defined or assigned for defined, assigned in _DEFINED.findall(code)}


def _spelled(path: str, code: str) -> str:
    return " ".join(tokens.of(path, code))


def _hashes(names: Iterable[str]) -> set[int]:
    return {zlib.crc32(name.encode()) for name in names}
