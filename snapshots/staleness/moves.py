"""Finds where a file, a folder or a definition has moved to."""

import os
import posixpath
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

from memory.core import text
from snapshots.models import Tie
from snapshots.staleness import files, gitfiles, tokens
from snapshots.staleness.files import TiedFile

MAX_LISTED = 200_000
MAX_COMPARED = 200
MIN_LIKENESS = 0.5
# Enough for a file that also kept its name or its inode.
MIN_RELATED_LIKENESS = 0.25
GIT_WAIT_S = 20
_NOT_WALKED = ("node_modules", "__pycache__", "target", "venv")


class MoveFinder:
    """Searches one checkout for moved code, listing its files only once."""

    def __init__(self, top: Path) -> None:
        self.top = top
        self._trees: dict[str, set[str]] = {}
        self._found: dict[tuple[str, ...], TiedFile | None] = {}

    def file(self, tie: Tie) -> TiedFile | None:
        """Return the file that a tie's file has become. Ties to the same state share one search."""
        state = tie.path, tie.first_path, tie.inode, tie.commit, tie.digest
        if state not in self._found:
            self._found[state] = self._most_similar(tie)
        return self._found[state]

    def _most_similar(self, tie: Tie) -> TiedFile | None:
        """Return the most similar file that is new since the tie. An older copy is not a move."""
        name = posixpath.basename(tie.path)

        def is_related(file: TiedFile) -> bool:
            return str(file.inode) == tie.inode or posixpath.basename(file.path) == name

        candidates = [file for file in self._all_files if self._may_be(tie, file)]
        candidates.sort(key=lambda file: (not is_related(file), -file.changed_at))
        best, best_likeness = None, 0.0
        for file in candidates[:MAX_COMPARED]:
            with suppress(OSError):
                shape = file.read_for(tie).shape
                likeness = tokens.likeness(bytes(tie.sketch), shape.sketch)
                if shape.digest == tie.digest and (likeness or file.size or is_related(file)):
                    return file
                threshold = MIN_RELATED_LIKENESS if is_related(file) else MIN_LIKENESS
                if likeness >= threshold and likeness > best_likeness:
                    best, best_likeness = file, likeness
        return best

    def definition(self, tie: Tie) -> TiedFile | None:
        """Return a file of the same type, changed since the tie, that has its definition."""
        suffix = posixpath.splitext(tie.path)[1]
        changed = [f for f in self._all_files if f.path.endswith(suffix) and _is_newer(f, tie)]
        for file in sorted(changed, key=lambda file: -file.changed_at)[: MAX_COMPARED * 10]:
            with suppress(OSError):
                found = file.read_for(tie).definition(tie.symbol)
                if found and (found.digest == tie.digest or tie.watches == Tie.Watches.NAME):
                    return file
        return None

    def _may_be(self, tie: Tie, file: TiedFile) -> bool:
        if file.is_folder != (tie.watches == Tie.Watches.FOLDER):
            return False
        if file.path == tie.first_path or str(file.inode) == tie.inode:
            return True
        return _is_newer(file, tie) and file.path not in self._tree(tie.commit)

    def _tree(self, commit: str) -> set[str]:
        if commit and commit not in self._trees:
            self._trees[commit] = set(self._git("ls-tree", "-rtz", "--name-only", commit))
        return self._trees.get(commit, set())

    @cached_property
    def _all_files(self) -> list[TiedFile]:
        listed = self._git("ls-files", "-z", "--cached", "--others", "--exclude-standard")
        paths = set(islice(listed or self._walk(), MAX_LISTED))
        folders = set(paths)
        while folders := set(filter(None, map(posixpath.dirname, folders))):
            paths |= folders
        found = []
        for path in sorted(paths):
            with suppress(OSError):
                if text.one_line(path) == path and (file := files.at(self.top, path)):
                    found.append(file)
        return found

    def _walk(self) -> Iterator[str]:
        for folder, below, names in os.walk(self.top):
            below[:] = [name for name in below if name[0] != "." and name not in _NOT_WALKED]
            yield from (Path(folder, name).relative_to(self.top).as_posix() for name in names)

    def _git(self, *words: str) -> list[str]:
        return gitfiles.output(self.top, words, GIT_WAIT_S).split("\0")[:-1]


def _is_newer(file: TiedFile, tie: Tie) -> bool:
    return file.changed_at >= tie.taken_at.timestamp() - files.TICK_NS / 1e9
