"""Shortens text for a model. A shortened text ends with the command that prints all of it."""

import re
from collections.abc import Sequence

from memory.core import ids, text

MARK = "[cut; in full: "
# For each id prefix: the command that prints the whole text, and the equivalent MCP call.
_READERS = {
    "ctx": ("aisquare context show", "entry_get ref="),
    "tsk": ("aisquare task show", "task_show ref="),
    "evt": ("aisquare team show", "entry_get ref=evt_"),
}
_TOOLS = dict(_READERS.values())
_POINTER = re.compile(rf"{re.escape(MARK)}`({'|'.join(_TOOLS)}) (\w+)`\]")
# A cut moves back this far, at most, to fall between two words.
_LONGEST_WORD = 30


def cut(said: str, room: int, rest: str) -> str:
    """Return `said` if it fits in `room` bytes, or else its start and the command `rest`.

    The command is never dropped, so the result can exceed a very small `room`.
    """
    ending = pointer(rest)
    data = said[: max(room, text.size(ending)) + 1].encode()
    if len(data) <= max(room, text.size(ending)):
        return said
    start = data[: max(room - text.size(ending), 0)].decode(errors="ignore")
    # Half of a word, a number or a path may be a different one.
    space = max(start.rfind(" "), start.rfind("\n"))
    if not said[len(start)].isspace() and space >= max(len(start) - _LONGEST_WORD, 1):
        start = start[:space]
    return start.rstrip().removesuffix("\n  >") + ending


def cut_middle(said: str, room: int, rest: str) -> str:
    """Like `cut`, but keep the last lines too, for a text whose ending matters."""
    if text.size(said) <= room:
        return said
    ending = said[-room:].encode()[-(room // 2) :].decode(errors="ignore")
    # From the start of a line if there is one, or else of a word.
    start = next((at for mark in "\n " if (at := ending.find(mark)) >= 0), len(ending))
    ending = ending[start:]
    return cut(said, room - text.size(ending), rest) + ending


def pointer(rest: str) -> str:
    """Return the ending for a text that was cut, which names the command `rest`."""
    return f"{text.ELLIPSIS} {MARK}`{rest}`]"


def command_for(uid: str) -> str:
    """Return the command that prints an entry, task or event, or "" for any other id."""
    reader = _READERS.get(uid.partition("_")[0])
    return f"{reader[0]} {ids.short(uid)}" if reader else ""


def shares(sizes: Sequence[int], room: int) -> list[int]:
    """Divide `room` evenly among texts of these sizes. Long texts get what short ones leave."""
    given = [0] * len(sizes)
    for done, index in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        given[index] = min(sizes[index], max(room, 0) // (len(sizes) - done))
        room -= given[index]
    return given


def cut_all(texts: Sequence[tuple[str, str]], room: int, least: int = 0) -> list[str]:
    """Cut (text, command) pairs to fit `room` bytes together, but none below `least` bytes."""
    rooms = shares([text.size(said) for said, _ in texts], room)
    return [cut(said, max(n, least), rest) for (said, rest), n in zip(texts, rooms, strict=True)]


def naming_tools(said: str) -> str:
    """Replace the commands in cut marks with MCP calls, for a caller that has no shell."""
    return _POINTER.sub(lambda found: f"{MARK}`{_TOOLS[found[1]]}{found[2]}`]", said)
