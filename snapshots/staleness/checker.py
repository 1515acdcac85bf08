"""Checks whether a tie still holds in one checkout. It writes nothing."""

import time
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from memory.core import caller, git
from snapshots import symbols
from snapshots.models import Tie
from snapshots.staleness import files, tokens
from snapshots.staleness.files import DefinitionDigest, TiedFile

if TYPE_CHECKING:
    from snapshots.staleness.moves import MoveFinder

# A big file that has less than this in common with what it was has been rewritten.
REWRITE_THRESHOLD = 0.6
# The largest file that a hook or the resident reads, and the CPU time that a hook may spend.
SMALL_FILE_BYTES = 128 << 10
HURRIED_S = 0.015


class TieVerdict(NamedTuple):
    """The result of checking a tie: where its code is, and why it is stale, if it is.

    `stamp` and `content` identify the file that was checked, so that it need not be checked again.
    """

    path: str
    reason: str
    stamp: str = ""
    content: str = ""


def last_verdict(tie: Tie) -> TieVerdict:
    """Return the verdict that is stored on a tie."""
    return TieVerdict(tie.path, tie.reason, tie.stamp, tie.content)


class TieChecker:
    """Checks ties against one checkout.

    With `hurried`, as in a hook, it neither parses nor searches, and keeps the last verdict where
    it would have to.
    """

    def __init__(self, top: Path, *, hurried: bool = False) -> None:
        self.top, self.hurried = top, hurried
        self._deadline = time.thread_time() + HURRIED_S
        self._files: dict[str, TiedFile | None] = {}

    def file(self, path: str) -> TiedFile | None:
        if path not in self._files:
            self._files[path] = files.at(self.top, path)
        return self._files[path]

    def stamp(self, path: str) -> str:
        """Return a text that changes whenever the file does.

        For a missing file it holds the commit, so the search is repeated after a commit or a switch
        of branch.
        """
        try:
            return file.stamp if (file := self.file(path)) else f"gone:{self.commit}"
        except OSError:
            return "unreadable"

    def has_moved_on(self, path: str, stamp: str) -> bool:
        """Return whether the file may have changed since it had this stamp."""
        return stamp == files.UNSETTLED or stamp != self.stamp(path)

    @cached_property
    def commit(self) -> str:
        repository = git.find(self.top)
        return repository.head() if repository else ""

    def verdict(self, tie: Tie, *, afresh: bool = False) -> TieVerdict:
        """Check a tie. Unless `afresh`, an unchanged file keeps its last verdict."""
        if not (afresh or self.has_moved_on(tie.path, tie.stamp)):
            return last_verdict(tie)
        try:
            path, reason = self._locate_and_compare(tie) if tie.digest else (tie.path, "")
            file = None if self.hurried else self.file(path)
            content = file.content if file and file.size <= SMALL_FILE_BYTES else ""
        except OSError:
            # What cannot be read is not known to have changed.
            return last_verdict(tie)._replace(stamp=self.stamp(tie.path))
        return TieVerdict(path, reason, self.stamp(path), content)

    def _locate_and_compare(self, tie: Tie) -> tuple[str, str]:
        file = self.file(tie.path)
        if file is None:
            return self._when_missing(tie)
        if tie.watches == Tie.Watches.FOLDER:
            return tie.path, ""
        if self.hurried and (file.size > SMALL_FILE_BYTES or time.thread_time() > self._deadline):
            return tie.path, tie.reason
        if file.size > SMALL_FILE_BYTES:
            caller.current().require_own_process()
        # A definition that is gone may have turned up elsewhere meanwhile.
        if file.content == tie.content and (self.hurried or not tie.reason):
            return tie.path, tie.reason
        return self._compare(tie, file)

    def _when_missing(self, tie: Tie) -> tuple[str, str]:
        if self.hurried:
            former = self.file(tie.first_path)
            if former and former.size <= SMALL_FILE_BYTES:
                return self._compare(tie, former)
            return tie.path, f"{tie} is gone or has moved"
        if moved := self._finder.file(tie):
            return self._compare(tie, moved)
        return self._find_moved_symbol(tie) if tie.symbol else (tie.path, f"{tie} is gone")

    def _compare(self, tie: Tie, file: TiedFile) -> tuple[str, str]:
        label, file = tie.label(file.path), file.read_for(tie)
        if file.path != tie.first_path:
            label += f" (moved from {tie.first_path})"
        if tie.watches == Tie.Watches.FOLDER:
            return file.path, ""
        if tie.watches == Tie.Watches.REWRITE:
            likeness = tokens.likeness(bytes(tie.sketch), file.shape.sketch)
            is_same = likeness >= REWRITE_THRESHOLD or not tie.sketch
            return file.path, "" if is_same else f"{label} was largely rewritten"
        if not tie.symbol:
            is_same = file.shape.digest == tie.digest or self._only_grew(tie, file)
        elif not self._may_parse(file) and tie.watches == Tie.Watches.NAME:
            return file.path, "" if file.has_word(tie.symbol) else f"{label} is gone or has moved"
        elif not self._may_parse(file):
            if not tie.length:
                return tie.path, tie.reason
            is_same = file.holds(tie.symbol, DefinitionDigest(tie.digest, tie.length, tie.lead))
        else:
            caller.current().require_own_process()
            if not (found := file.definition(tie.symbol)):
                return self._find_moved_symbol(tie, file.path)
            is_same = found.digest == tie.digest or tie.watches == Tie.Watches.NAME
        return file.path, "" if is_same else f"{label} has changed"

    def _may_parse(self, file: TiedFile) -> bool:
        return not (self.hurried or symbols.lacks_grammar(file.path, file.source()))

    def _only_grew(self, tie: Tie, file: TiedFile) -> bool:
        if not tie.baseline:
            return False
        if not self.hurried:
            caller.current().require_own_process()
        return file.only_grew(tie.baseline, may_parse=not self.hurried)

    def _find_moved_symbol(self, tie: Tie, last_path: str = "") -> tuple[str, str]:
        if moved := self._finder.definition(tie):
            return moved.path, ""
        path = last_path or tie.path
        return path, f"{tie.label(path)} is gone"

    @cached_property
    def _finder(self) -> "MoveFinder":
        caller.current().require_own_process()
        from snapshots.staleness.moves import MoveFinder  # Hooks never search, and never load it.

        return MoveFinder(self.top)
