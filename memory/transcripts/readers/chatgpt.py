"""Reads a ChatGPT export: `conversations.json`, or the zip that holds it, perhaps in parts."""

import re
import zipfile
from collections.abc import Iterator

from memory.core import limits, textfiles
from memory.transcripts.readers.base import VOICES, RawSession, RawTurn, Reader, moment
from memory.transcripts.readers.rows import Row, string, table, words
from memory.transcripts.readers.streams import TranscriptFile

_MEMBER = re.compile(r"(?:.*/)?conversations(?:-\d+)?\.json")


class ChatGPTReader(Reader):
    agent = "chatgpt"
    shares_files = True
    teaches = False

    def recognises(self, source: TranscriptFile) -> bool:
        if _is_zip(source):
            with zipfile.ZipFile(source.path) as archive:
                return any(map(_MEMBER.fullmatch, archive.namelist()))
        is_named_so = _MEMBER.fullmatch(source.path.name) and source.head.strip() == "[]"
        is_array = source.head.lstrip().startswith("[")
        return bool(is_named_so) or (is_array and '"mapping"' in source.head)

    def sessions(self, source: TranscriptFile) -> Iterator[RawSession]:
        for chat in _conversations(source):
            nodes = table(chat, "mapping")
            key = string(chat, "conversation_id") or string(chat, "id") or next(iter(nodes), "")
            stamp = f"{chat.get('update_time')}:{len(nodes)}:{string(chat, 'current_node')}"
            yield RawSession(key, _turns(chat), stamp)


def _is_zip(source: TranscriptFile) -> bool:
    return source.magic.startswith(b"PK\3\4")


def _conversations(source: TranscriptFile) -> Iterator[Row]:
    if not _is_zip(source):
        yield from source.items()
        return
    with zipfile.ZipFile(source.path) as archive:
        parts = [part for part in archive.infolist() if _MEMBER.fullmatch(part.filename)]
        _require_modest(parts, source.path.stat().st_size)
        for part in parts:
            yield from source.items(textfiles.stream_lossy(archive.open(part)))


def _require_modest(parts: list[zipfile.ZipInfo], packed: int) -> None:
    """Refuse a zip that could exhaust memory.

    `zipfile` stops at a part's stated size, but only Deflate is unpacked a little at a time.
    """
    fix = "Unpack it, and name its conversations.json"
    if any(part.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for part in parts):
        raise zipfile.BadZipFile(f"it is not compressed as ChatGPT's exports are. {fix}")
    unpacked = sum(part.file_size for part in parts)
    if unpacked > max(limits.IMPORT_BYTES, packed * limits.ZIP_EXPANSION):
        raise zipfile.BadZipFile(f"it unpacks to over {limits.ZIP_EXPANSION} times its size. {fix}")


def _turns(chat: Row) -> Iterator[RawTurn]:
    for node in _branch(chat):
        message = table(node, "message")
        voice = VOICES.get(string(message, "author", "role"))
        if (
            voice
            and string(message, "recipient") in ("", "all")
            and string(message, "content", "content_type") in ("", "text", "multimodal_text")
            and not table(message, "metadata").get("is_visually_hidden_from_conversation")
        ):
            at = moment(message.get("create_time")) or moment(chat.get("create_time"))
            yield RawTurn(voice, words(table(message, "content").get("parts")), at)


def _branch(chat: Row) -> list[Row]:
    """Return the messages of the branch shown last. Editing a message forks the conversation."""
    nodes, key = table(chat, "mapping"), string(chat, "current_node")
    if key not in nodes:
        key = next(reversed(nodes), "")
    branch: dict[str, Row] = {}
    while key in nodes and key not in branch:
        branch[key] = table(nodes, key)
        key = string(branch[key], "parent")
    return list(reversed(branch.values()))
