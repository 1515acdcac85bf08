"""Reduces a file to what the cache keeps. It needs no Django, so child processes start quickly."""

import json
from dataclasses import dataclass
from typing import NamedTuple

from snapshots.files import blocks, sources
from snapshots.files.exclusions import FileExcluded


class RawFile(NamedTuple):
    """A file's name and bytes, with the key under which its digest will be cached."""

    name: str
    key: str
    data: bytes


@dataclass(frozen=True)
class FileDigest:
    """What the cache keeps of one content at one path. An excluded file has only a reason."""

    key: str
    path: str = ""
    left_out: str = ""
    language: str = ""
    chars: int = 0
    tokens: int = 0
    outline_tokens: int = 0
    names: str = ""
    symbols: str = "[]"
    words: str = "{}"
    outline: bytes = b""
    block: bytes = b""


def digest_of(file: RawFile, level: str) -> FileDigest:
    """Redact a file at `level`, parse it, and return its digest."""
    key, path = file.key, blocks.spelled(file.name)
    try:
        source = sources.source_of(path, file.data, level)
    except FileExcluded as left:
        return FileDigest(key, left_out=left.reason)
    symbols = source.symbols()
    block = blocks.block(path, source.text)
    encoded = block.encode()
    outline = blocks.block(path, "\n".join(blocks.outline(symbols))).encode()
    return FileDigest(
        key,
        path,
        language=source.language(),
        chars=len(block),
        tokens=sources.estimate_tokens(len(encoded), path),
        outline_tokens=sources.estimate_tokens(len(outline)),
        names="\n".join(symbol.qualified for symbol in symbols).casefold(),
        symbols=json.dumps(symbols),
        words=json.dumps(source.words(), ensure_ascii=False),
        outline=outline,
        block=encoded,
    )
