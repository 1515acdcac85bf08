"""Works out which entries a client already has from its own files, so they are not sent again.

It reads the files rather than a record of the last export, so it follows a pull or a change of
branch. A file is parsed once for each change to it, and otherwise costs a stat.
"""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from aisquare_site.agents.clientfiles import bullets, layout, mentions, overrides
from memory.core import caller, limits, text, textfiles
from memory.core.errors import AisquareError
from memory.exchange import managed
from memory.models import Checkout, Entry

WHY = "in the agent's own instruction file, which it loads itself"
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BULLET = re.compile(r"[-*+•] |\d{1,3}[.)] ")
# The front matter that makes a client apply a rule's file with nobody asking for it.
_APPLIED = {
    ".mdc": re.compile(r"""(?im)^(?:alwaysApply:[ "']*+true|globs:[ "'\[]*+(?:[^\s\]]|\n *+- ))"""),
    ".instructions.md": re.compile(r"""(?im)^applyTo:[ "'\[]*+[^\s\]]"""),
}


@dataclass
class LoadedFiles:
    """The contents of the instruction files that one client loads in one checkout."""

    agent: str
    top: str = ""
    # From the top of the checkout.
    files: set[str] = field(default_factory=set)
    # What people wrote in each, as `_plain` gives it, and the lines of them all.
    texts: list[str] = field(default_factory=list)
    lines: set[str] = field(default_factory=set)
    # The bullets of managed blocks, and the short ids that these start with.
    exported: set[str] = field(default_factory=set)
    ids: set[str] = field(default_factory=set)

    def holds(self, entry: Entry) -> bool:
        """Return whether the files have the entry, exported by us or written by hand."""
        is_exported = entry.short_id in self.ids and bullets.of(entry) in self.exported
        return is_exported or self.has_by_hand(entry)

    def has_by_hand(self, entry: Entry) -> bool:
        if entry.origin in self.files or self._has_words(entry.text):
            return True
        return bool(entry.origin) and (entry.source == self.agent or self._is_nested(entry.origin))

    def _has_words(self, said: str) -> bool:
        """Return whether a file has exactly these lines, in this order."""
        if not self.lines or _plain(said.partition("\n")[0]).strip() not in self.lines:
            return False
        plain = _plain(said)
        return any(plain in written for written in self.texts)

    def _is_nested(self, origin: str) -> bool:
        """Return whether `origin` is a subfolder's file, which the client loads when working
        there.
        """
        habits, (folder, _, name) = layout.CLIENTS.get(self.agent), origin.rpartition("/")
        if not (habits and folder) or name not in (*habits.names, *habits.otherwise):
            return False
        return f"{self.top}/{origin}" in habits.files(f"{self.top}/{folder}")


@dataclass(frozen=True)
class _Contents:
    by_hand: str = ""
    lines: frozenset[str] = frozenset()
    exported: frozenset[str] = frozenset()
    mentions: tuple[str, ...] = ()
    is_manual: bool = False


def started_in(folder: Path | None) -> None:
    """Note the folder in which this hook's session was started. The default is the caller's
    folder.
    """
    caller.current().state.session_folder = folder


def by(agent: str, top: Path) -> LoadedFiles:
    """Return what the agent loads in the checkout at `top`."""
    habits = layout.CLIENTS.get(agent)
    if not habits:
        return LoadedFiles(agent)
    if overrides.are_set(agent, str(top)):
        return LoadedFiles(agent="")
    start = _start_in(str(top)) if habits.imports_below_start else ""
    return from_files(agent, top, habits.files(str(top)), start)


def _start_in(top: str) -> str:
    who = caller.current()
    start = os.path.realpath(who.state.session_folder or who.folder())
    return start if mentions.is_inside(start, top) else top


def from_files(agent: str, top: Path, files: list[str], start: str = "") -> LoadedFiles:
    """Return what the client gets from `files` and their imports inside `start`, or else `top`."""
    loaded = LoadedFiles(agent, str(top))
    for file, contents in _with_imports(layout.CLIENTS[agent], start or loaded.top, files):
        loaded.files.add(file.replace(os.sep, "/").removeprefix(f"{top.as_posix()}/"))
        loaded.texts.append(contents.by_hand)
        loaded.lines |= contents.lines
        loaded.exported |= contents.exported
    loaded.ids = {bullet[3 : bullet.index("]")] for bullet in loaded.exported}
    return loaded


def copies_of(entry: Entry) -> list[str]:
    """Name the managed blocks that still show an entry that is being purged."""
    checkouts = entry.project.checkouts if entry.project else Checkout.objects
    tops = checkouts.values_list("path", flat=True)
    files = (file for top in tops for file in layout.existing(top, layout.EVERY_NAME))
    return [
        f"{file} until the next export, and git's history of it"
        for file in files
        for bullet in _contents(file, limits.INSTRUCTION_BYTES).exported
        if bullet.startswith(f"- [{entry.short_id}]")
    ]


def _with_imports(
    habits: layout.ClientLayout, top: str, files: list[str]
) -> Iterator[tuple[str, _Contents]]:
    waiting, seen = deque((file, 0) for file in files), set[str]()
    while waiting and len(seen) < limits.INSTRUCTION_FILES:
        file, depth = waiting.popleft()
        if file in seen:
            continue
        seen.add(file)
        contents = _contents(file, habits.most_bytes)
        if contents.is_manual:
            continue
        yield file, contents
        if habits.follows_imports and depth < layout.LOADED_DEPTH:
            named = (mentions.resolve(mention, file) for mention in contents.mentions)
            waiting += [(one, depth + 1) for one in named if one and mentions.is_inside(one, top)]


def _contents(file: str, most_bytes: int) -> _Contents:
    try:
        stat = os.stat(file)
    except OSError:
        return _Contents()
    return _read(file, most_bytes, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))


@lru_cache(maxsize=1024)
def _read(file: str, most_bytes: int, version: tuple[int, ...]) -> _Contents:
    """Parse a file. `version` is only the cache's key.

    An unreadable file counts as not loaded, since sending an entry twice is the smaller harm.
    """
    try:
        whole = text.clean(textfiles.read_lossy(Path(file), limits.INSTRUCTION_BYTES))
        by_hand, block = managed.divide(whole, file)
    except AisquareError:
        return _Contents()
    exported = bullets.found_in(block)
    named = tuple(dict.fromkeys(mentions.named_in(whole)))[: limits.INSTRUCTION_FILES]
    if text.size(whole) > most_bytes:
        head = text.shorten(whole, most_bytes)
        exported, by_hand = exported & bullets.found_in(head), head.partition(managed.BEGIN)[0]
    plain = _plain(_COMMENT.sub("", by_hand))
    is_manual = any(
        file.endswith(ending) and not applied.search(whole.partition("\n---")[0])
        for ending, applied in _APPLIED.items()
    )
    return _Contents(plain, frozenset(plain.split("\n")), frozenset(exported), named, is_manual)


def _plain(said: str) -> str:
    """Return the lines between newlines, without blank ones, bullets, indentation or extra
    spaces.
    """
    lines = (" ".join(line.split()) for line in text.normalised("NFC", said).split("\n"))
    bare = (line[bullet.end() :] if (bullet := _BULLET.match(line)) else line for line in lines)
    return "".join(f"\n{line}" for line in bare if line) + "\n"
