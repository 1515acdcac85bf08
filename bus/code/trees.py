"""Reads what a checkout holds. It writes nothing, not even git's index.

A file is known by git's blob id, with the suffix `EXECUTABLE` if it is executable.
"""

import hashlib
import os
import shutil
import stat
import tempfile
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from django.db import connection

from bus.models.tasks import Code
from memory.core import caller, git
from memory.core.errors import AisquareError
from memory.core.iterables import batches

EXECUTABLE = "+x"
MAX_FILES = 1_000
UNTRACKED_BYTES = 10 << 20
# What tools leave behind in a project that has not ignored it yet.
TOOL_LEFTOVERS = frozenset(["__pycache__", ".coverage", ".DS_Store", "node_modules", ".venv"])
_PATHS_PER_COMMAND = 200
_SNIFFED_BYTES = 1 << 16


@dataclass
class Tree:
    """A checkout at one moment: its commit, and the files that differ from that."""

    top: Path
    repository: git.GitRepository | None
    head: str = ""
    # The blob id of each uncommitted file, or "" if it was deleted.
    changed: dict[str, str] = field(default_factory=dict)
    untracked: set[str] = field(default_factory=set)

    def blobs(self, paths: Collection[str]) -> dict[str, str]:
        """Return the blob id of each path, or "" where there is no such file."""
        clean = [path for path in paths if path not in self.changed]
        found = blobs_at(self.repository, self.head, clean) | self.changed
        return {path: found[path] for path in paths}

    def differences(self, other: "Tree") -> set[str]:
        """Return the paths whose content differs between two states of one checkout."""
        paths = {*self.changed, *other.changed}
        if self.repository and self.head != other.head:
            paths.update(paths_between(self.repository, other.head, self.head))
        ours, theirs = self.blobs(paths), other.blobs(paths)
        return {path for path in paths if ours[path] != theirs[path]}

    def touched_since(self, moment: float) -> set[str]:
        """Return the uncommitted files that were written, moved or deleted since then."""
        return {path for path in self.changed if changed_at(self.top / path) >= moment}

    def descends_from(self, commit: str) -> bool:
        if commit in ("", self.head):
            return True
        return bool(self.repository and is_ancestor(self.repository, commit, self.head))

    def lacking(self, code: Code) -> list[str]:
        """Return the files of the work that this tree does not have.

        A file may have other committed changes too, as it does after a merge or a rebase.
        """
        have = self.blobs(code["files"])
        differing = [path for path, blob in code["files"].items() if have[path] != blob]
        if not (differing and self.repository and has_commit(self.repository, code["commit"])):
            return differing
        before = blobs_at(self.repository, code["base"], differing)
        return [
            path
            for path in differing
            if path in self.changed
            or not _includes(self.repository, have[path], before[path], code["files"][path])
        ]


def repository_at(top: Path) -> git.GitRepository | None:
    """Return the repository whose checkout is `top`, if git is there to read it."""
    found = git.find(top)
    if found is None or found.top != top or found.git_dir == top:
        return None
    # Git may be slow, so the resident must not hold the write lock meanwhile.
    if connection.in_atomic_block:
        caller.current().require_own_process()
    return found if shutil.which("git", path=caller.current().env.get("PATH")) else None


def read(top: Path, watched: Iterable[str] = ()) -> Tree:
    """Return the state of a checkout. Without git, only the `watched` files are known."""
    if (repository := repository_at(top)) is None:
        return Tree(top, None, changed={p: _plain_blob(top / p) + _mode(top / p) for p in watched})
    tree = Tree(top, repository, repository.head())
    options = ("--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=dirty")
    tracked, others = [], []
    for line in names(repository.run("status", *options)):
        if not line.startswith("??"):
            tracked.append(line[3:])
        elif not (line.endswith("/") or _is_no_work(top, line[3:])):
            others.append(line[3:])
    others.sort(key=lambda path: changed_at(top / path), reverse=True)
    tree.untracked = set(others[:MAX_FILES])
    to_hash = []
    for path in (*tracked, *tree.untracked):
        file = top / path
        if file.is_symlink():
            tree.changed[path] = _blob_id(os.fsencode(os.readlink(file)), tree.head)
        elif not file.is_file():
            submodule = repository_at(file)
            tree.changed[path] = submodule.head() if submodule else ""
        elif path in tree.untracked and is_unhashable(file):
            tree.changed[path] = _plain_blob(file)
        else:
            to_hash.append(path)
    modes = _modes(tree, to_hash)
    for some in batches(to_hash, _PATHS_PER_COMMAND):
        hashes = repository.run("hash-object", "--", *some).decode().split()
        blobs = dict(zip(some, hashes, strict=True))
        # Git leaves CRLF in a file that was committed with it, which `hash-object` does not know.
        if with_crlf := [p for p in some if p not in tree.untracked and _has_crlf(top / p)]:
            blobs |= _as_added(repository, with_crlf)
        tree.changed |= {path: blobs[path] + modes[path] for path in some}
    return tree


def _has_crlf(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as opened:
        return b"\r\n" in opened.read(_SNIFFED_BYTES)
    return False


def _as_added(repository: git.GitRepository, paths: list[str]) -> dict[str, str]:
    """Return the blob ids that `git add` would give these files, by way of a scratch index."""
    staged = repository.run("ls-files", "-sz", "--", *paths)
    update = ("update-index", "--no-split-index")
    with tempfile.TemporaryDirectory() as folder:
        env = {"GIT_INDEX_FILE": os.path.join(folder, "index")}
        repository.run(*update, "-z", "--index-info", stdin=staged, env=env)
        repository.run(*update, "--add", "--info-only", "--", *paths, env=env)
        rows = [line.split("\t", 1) for line in names(repository.run("ls-files", "-sz", env=env))]
    return {path: about.split()[1] for about, path in rows}


def _is_no_work(top: Path, path: str) -> bool:
    """Say whether an untracked file was left by a tool, or is a sandbox's placeholder.

    While a command runs, Claude Code covers names such as `.bashrc` with /dev/null. From outside,
    each is an empty file that nobody may write.
    """
    if not TOOL_LEFTOVERS.isdisjoint(path.split("/")):
        return True
    with suppress(OSError):
        found = (top / path).lstat()
        return stat.S_ISCHR(found.st_mode) or not (found.st_size or found.st_mode & 0o222)
    return False


def _modes(tree: Tree, paths: list[str]) -> dict[str, str]:
    """Return the mode with which git would commit each file. It may distrust the disk's."""
    if (
        paths
        and tree.repository
        and tree.repository.ask("config", "--bool", "core.fileMode") == "false"
    ):
        committed = blobs_at(tree.repository, tree.head, paths)
        return {path: EXECUTABLE * committed[path].endswith(EXECUTABLE) for path in paths}
    return {path: _mode(tree.top / path) for path in paths}


def _mode(file: Path) -> str:
    return EXECUTABLE if file.is_file() and file.stat().st_mode & stat.S_IXUSR else ""


def is_unhashable(file: Path) -> bool:
    """Return whether a file is too large to hash, or may not be read."""
    is_large = file.is_file() and file.stat().st_size > UNTRACKED_BYTES
    return is_large or (file.is_file() and not os.access(file, os.R_OK))


def blobs_at(
    repository: git.GitRepository | None, commit: str, paths: Collection[str]
) -> dict[str, str]:
    """Return the blob id of each path in a commit, or "" where it has no such file."""
    found = dict.fromkeys(paths, "")
    if repository and commit:
        for some in batches(list(paths), _PATHS_PER_COMMAND):
            for line in names(repository.run("ls-tree", "-r", "-z", commit, "--", *some)):
                about, _, path = line.partition("\t")
                if path in found:
                    mode, _, blob = about.split()
                    found[path] = blob + EXECUTABLE * (mode == "100755")
    return found


def paths_between(repository: git.GitRepository, old: str, new: str) -> list[str]:
    """Return the files that differ between two commits. "" stands for no commit."""
    if old == new:
        return []
    ends = (old or empty_tree(new), new or empty_tree(old))
    return names(repository.run("diff-tree", "-r", "-z", "--name-only", *ends))


def empty_tree(like: str) -> str:
    """Return the id of the tree with no files, in the format of the id `like`."""
    return _blob_id(b"", like, kind=b"tree")


def has_commit(repository: git.GitRepository, commit: str) -> bool:
    return bool(commit) and repository.ask("cat-file", "-t", commit) == "commit"


def is_ancestor(repository: git.GitRepository, commit: str, of: str) -> bool:
    try:
        repository.run("merge-base", "--is-ancestor", commit, of)
    except AisquareError:
        return False
    return True


def names(output: bytes) -> list[str]:
    """Split what git printed under `-z`."""
    return output.decode(errors="backslashreplace").split("\0")[:-1]


def _includes(repository: git.GitRepository, have: str, before: str, after: str) -> bool:
    """Return whether merging the change from `before` to `after` into `have` would add nothing."""
    if not (have and before and after) or have == before:
        return False
    has_mode, old_mode, new_mode = (one.endswith(EXECUTABLE) for one in (have, before, after))
    if has_mode == old_mode != new_mode:
        return False
    have, before, after = (one.removesuffix(EXECUTABLE) for one in (have, before, after))
    if after in (have, before):
        return True
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("have", "before", "after")]
        try:
            for file, blob in zip(files, (have, before, after), strict=True):
                file.write_bytes(repository.run("cat-file", "blob", blob))
            return repository.run("merge-file", "-p", *map(str, files)) == files[0].read_bytes()
        except AisquareError:
            return False


def _plain_blob(file: Path) -> str:
    """Return an id for a file's content without git. If unhashable, use its size and time."""
    if not file.is_file():
        return ""
    if is_unhashable(file):
        return _blob_id(f"{file.stat().st_size} {file.stat().st_mtime_ns}".encode())
    return _blob_id(file.read_bytes())


def _blob_id(content: bytes, like: str = "", kind: bytes = b"blob") -> str:
    algorithm = "sha256" if len(like) == 64 else "sha1"
    stored = b"%s %d\0%s" % (kind, len(content), content)
    return hashlib.new(algorithm, stored, usedforsecurity=False).hexdigest()


def changed_at(file: Path) -> float:
    """Return when a file last changed. For a deleted one, that is known from its folder."""
    found = next(path for path in (file, *file.parents) if os.path.lexists(path)).lstat()
    return max(found.st_mtime, found.st_ctime)
