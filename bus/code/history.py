"""Finds a task's own commits among others', and writes the commits and refs that keep its work.

Commits are told apart by git's patch ids, which outlast a rebase or a cherry-pick.
"""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from bus.code import trees
from memory.core.errors import AisquareError
from memory.core.git import GitRepository

MAX_COMMITS = 1_000
_AS_PATCH = ("-p", "-U0", "--full-index")
_IDENTITY = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "aisquare"), ("EMAIL", "aisquare@localhost"))
}


@dataclass
class Commit:
    hash: str
    parents: list[str]
    # A merge, or a commit that changes nothing, has none.
    patch: str = ""
    is_own: bool = False
    # It is another's commit on top of the task's own, or comes after such a one.
    is_entangled: bool = False


@dataclass
class Series:
    """The commits that one task made, oldest first, and those of others that lie between."""

    repository: GitRepository
    commits: list[Commit]

    @property
    def own(self) -> list[Commit]:
        return [commit for commit in self.commits if commit.is_own]

    @property
    def patches(self) -> list[str]:
        return [commit.patch for commit in self.own if commit.patch]

    def paths(self) -> set[str]:
        made = "".join(f"{commit.hash}\n" for commit in self.own).encode()
        options = ("--stdin", "--root", "--no-commit-id", "-c", "-r", "-z", "--name-only")
        return set(trees.names(self.repository.run("diff-tree", *options, stdin=made)))

    def base(self) -> str:
        """Return the newest commit that the work builds on, which a merge moves forward."""
        passed = {one.hash for one in self.commits if one.is_own or one.is_entangled}
        below = [parent for one in self.own for parent in one.parents if parent not in passed]
        if len(set(below)) > 1:
            newest = self.repository.run("merge-base", "--independent", *below).decode().split()
            below = [parent for parent in below if parent in newest]
        return below[-1] if below else ""

    def tip(self) -> str:
        """Return a commit that has the task's work, without what others put between its commits.

        The later ones are copied onto the earlier, if they apply there.
        """
        later = [commit for commit in self.own if commit.is_entangled]
        if later and all(len(commit.parents) == 1 for commit in later):
            tip = [commit for commit in self.own if not commit.is_entangled][-1].hash
            try:
                for commit in later:
                    tip = _cherry_pick(self.repository, commit, tip) if commit.patch else tip
            except AisquareError:
                return self.own[-1].hash
            return tip
        return self.own[-1].hash


def commits(repository: GitRepository, tip: str, *limits: str) -> list[Commit]:
    """Return the commits up to `tip`, oldest first. `limits` are arguments of `git rev-list`."""
    order = ("--topo-order", "--reverse", "--parents", f"--max-count={MAX_COMMITS}")
    listed = repository.run("rev-list", "--ignore-missing", *order, tip, *limits, "--").decode()
    found = [Commit(words[0], words[1:]) for words in map(str.split, listed.splitlines())]
    if found:
        hashes = "".join(f"{commit.hash}\n" for commit in found).encode()
        diffs = repository.run("diff-tree", "--stdin", "--root", *_AS_PATCH, stdin=hashes)
        ids = repository.run("patch-id", "--stable", stdin=diffs).decode().split()
        patches = dict(zip(ids[1::2], ids[::2], strict=True))
        for commit in found:
            commit.patch = patches.get(commit.hash, "")
    return found


def squashed_patch(repository: GitRepository, base: str, tip: str) -> str:
    """Return the patch id of one commit that would make all the changes from `base` to `tip`."""
    diff = repository.run("diff-tree", *_AS_PATCH, base, tip, "--")
    return repository.run("patch-id", "--stable", stdin=diff).decode().partition(" ")[0]


def series(repository: GitRepository, tip: str, others: Collection[str], *limits: str) -> Series:
    """Return the commits up to `tip`, with all marked as own whose patch is not among `others`."""
    found = {commit.hash: commit for commit in commits(repository, tip, *limits)}
    for commit in found.values():
        parents = [found[parent] for parent in commit.parents if parent in found]
        follows_own = any(parent.is_own or parent.is_entangled for parent in parents)
        commit.is_own = commit.patch not in others if commit.patch else follows_own
        commit.is_entangled = any(parent.is_entangled for parent in parents) or (
            follows_own and not commit.is_own
        )
    return Series(repository, list(found.values()))


def upstream(repository: GitRepository, targets: Collection[str]) -> list[str]:
    """Return what a checkout may have merged in: the main checkout, origin and the targets."""
    main = GitRepository(repository.principal, repository.common_dir, repository.common_dir)
    is_linked = repository.git_dir != repository.common_dir
    refs = [f"refs/heads/{name}" for name in sorted({*targets} - {repository.branch()})]
    return list(filter(None, [main.head() if is_linked else "", "refs/remotes/origin/HEAD", *refs]))


def snapshot(tree: trees.Tree, paths: Collection[str], message: str) -> str:
    """Return a new commit, on no branch, that adds these uncommitted files to the tree's HEAD."""
    repository = tree.repository
    assert repository
    kept = [p for p in paths if not (p in tree.untracked and trees.is_unhashable(tree.top / p))]
    listed = "".join(f"{path}\0" for path in kept).encode()
    with _scratch_index(repository, tree.head) as env:
        options = ("--add", "--remove", "--replace", "-z", "--stdin")
        repository.run("update-index", *options, stdin=listed, env=env)
        return _commit(repository, tree.head, message.encode(), env)


def ref_for(task_uid: str, commit: str) -> str:
    return f"refs/aisquare/tasks/{task_uid}/{commit[:12]}"


def has_replaced_work(tree: trees.Tree, task_uid: str, commit: str) -> bool:
    """Return whether a tree holds an earlier hand-in of a task that its `commit` leaves out."""
    if not (tree.repository and tree.head):
        return False
    filters = (f"--merged={tree.head}", f"--no-merged={commit}")
    return bool(tree.repository.ask("for-each-ref", *filters, ref_for(task_uid, "*")))


def _cherry_pick(repository: GitRepository, commit: Commit, onto: str) -> str:
    """Cherry-pick a commit without a checkout. The same two commits always give the same copy."""
    patch = repository.run("diff-tree", "-p", "--binary", "--full-index", commit.hash)
    shape = "--format=%an%x00%ae%x00%aI%x00%B"
    header = repository.run("log", "-1", "--no-show-signature", shape, commit.hash).split(b"\0")
    *author, message = header
    with _scratch_index(repository, onto) as env:
        repository.run("apply", "--cached", "--3way", "--whitespace=nowarn", stdin=patch, env=env)
        for what, value in zip(("NAME", "EMAIL", "DATE"), map(os.fsdecode, author), strict=True):
            env |= {f"GIT_AUTHOR_{what}": value, f"GIT_COMMITTER_{what}": value}
        return _commit(repository, onto, message, env)


@contextmanager
def _scratch_index(repository: GitRepository, commit: str) -> Iterator[dict[str, str]]:
    """Yield the environment in which git uses a scratch index that holds `commit`."""
    with tempfile.TemporaryDirectory() as folder:
        env = {**_IDENTITY, "GIT_INDEX_FILE": os.path.join(folder, "index")}
        repository.run("read-tree", commit, env=env)
        yield env


def _commit(repository: GitRepository, parent: str, message: bytes, env: dict[str, str]) -> str:
    tree = repository.run("write-tree", env=env).decode().strip()
    words = ("commit-tree", "--no-gpg-sign", "-p", parent, tree)
    return repository.run(*words, stdin=message, env=env).decode().strip()
