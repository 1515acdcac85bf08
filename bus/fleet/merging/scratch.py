"""Makes the throw-away worktrees in which merges are made and checked, and the queue's lock."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bus.code import history
from bus.fleet import git, worktrees
from memory.core import paths
from memory.core.errors import AisquareError
from memory.core.git import GitRepository, find
from memory.core.system import locks

PREFIX = "merge-"
_IDENTITY = ("-c", "user.name=aisquare", "-c", "user.email=aisquare@localhost")


class MergeConflict(Exception):
    def __init__(self, files: list[str]) -> None:
        self.files = files


@contextmanager
def only_queue(repository: GitRepository) -> Iterator[None]:
    """Hold the repository's merge lock, and clear away what a killed queue left."""
    with ExitStack() as stack:
        try:
            paths.private_folder(_lock(repository).parent)
            stack.enter_context(locks.file_lock(_lock(repository), wait=1))
        except TimeoutError:
            message = "A merge queue is running for this repository. Wait for it, or stop it."
            raise AisquareError("merge_running", message) from None
        for folder in leftovers(repository):
            _remove(repository, folder)
        yield


def is_queue_running(repository: GitRepository) -> bool:
    return locks.is_held(_lock(repository))


def sweep(repository: GitRepository) -> None:
    """Remove the scratch worktrees of a killed queue, unless another is running."""
    if leftovers(repository):
        with suppress(AisquareError), only_queue(repository):
            pass


def leftovers(repository: GitRepository) -> set[Path]:
    """Return the scratch worktrees that are on disk, or that git still lists."""
    home = Path(os.path.realpath(worktrees.folder_for(repository)))
    listed = (home / one.name for one in repository.common_dir.glob(f"worktrees/{PREFIX}*"))
    return {*home.glob(f"{PREFIX}*"), *listed}


@contextmanager
def worktree(repository: GitRepository, commit: str) -> Iterator[Path]:
    """Yield a new checkout of the commit, so that nothing of one check can reach the next."""
    home = paths.private_folder(worktrees.folder_for(repository))
    folder = Path(os.path.realpath(home)) / f"{PREFIX}{os.urandom(4).hex()}"
    try:
        git.run(repository.top, "worktree", "add", "--quiet", "--detach", folder, commit)
        # It takes over the sparseness of the checkout that made it, and a check needs every file.
        if any(repository.common_dir.glob(f"worktrees/{folder.name}/info/sparse-checkout")):
            git.run(folder, "-c", "core.sparseCheckout=true", "sparse-checkout", "disable")
        yield folder
    finally:
        _remove(repository, folder)


def merge(folder: Path, commit: str, message: str) -> str:
    """Merge the commit into a scratch worktree. Return the merge commit, or "" if it adds nothing.

    Raise MergeConflict for the task's own conflicts, and GitError for any other failure.
    """
    is_known = all(
        git.run(folder, "var", who, check=False).returncode == 0
        for who in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT")
    )
    # rerere would settle a conflict in a way that nobody chose for this task.
    settings = ("-c", "rerere.enabled=false", *(() if is_known else _IDENTITY))
    options = ("--no-ff", "--no-edit", "--no-stat", "-m", message)
    done = git.run(folder, *settings, "merge", *options, commit, check=False)
    if done.returncode == 0:
        result, *trees = git.output(
            folder, "rev-parse", "HEAD", "HEAD^{tree}", "HEAD^^{tree}"
        ).split()
        return "" if trees[0] == trees[1] else result
    if not (files := git.paths(folder, "diff", "-z", "--name-only", "--diff-filter=U")):
        raise git.GitError(done.stderr or done.stdout)
    # A person may have put its commits on the target, and changed those lines since.
    if _was_picked_or_squashed(folder, commit):
        return ""
    raise MergeConflict(files)


def _was_picked_or_squashed(folder: Path, commit: str) -> bool:
    if {line[0] for line in git.output(folder, "cherry", "HEAD", commit).splitlines()} == {"-"}:
        return True
    repository, base = find(folder), git.output(folder, "merge-base", "HEAD", commit)
    assert repository
    patches = {one.patch for one in history.commits(repository, "HEAD", f"^{base}")} - {""}
    return history.squashed_patch(repository, base, commit) in patches


def complete_checkout(repository: GitRepository, folder: Path) -> None:
    """Add what a checkout lacks: the submodules that the person uses, and the included files."""
    if (folder / ".gitmodules").exists():
        # Without --init, only addresses from the repository's own config are used.
        update = ("-c", "protocol.file.allow=always", "submodule", "update", "--checkout")
        if (done := git.run(folder, *update, check=False)).returncode:
            advice = "A submodule cannot be checked out. If the task made a commit in one, push it."
            raise git.GitError(done.stderr, advice)
        git.run(folder, "submodule", "foreach", "git submodule update --init --recursive")
    # A bare repository has no main checkout, so the files come from the one that runs the queue.
    is_bare = repository.principal == repository.common_dir
    worktrees.copy_included(repository.top if is_bare else repository.principal, folder)


def _remove(repository: GitRepository, folder: Path) -> None:
    """Delete a scratch worktree, whatever its check did to it."""
    if folder.is_dir():
        # This also deletes what a check left read-only.
        with (
            tempfile.TemporaryDirectory(
                prefix=PREFIX, dir=folder.parent, ignore_cleanup_errors=True
            ) as trash,
            suppress(OSError),
        ):
            folder.rename(Path(trash, folder.name))
    # Not `prune`, which would also forget a person's worktree on a disk that is not mounted.
    git.run(repository.top, "worktree", "remove", "--force", "--force", folder, check=False)


def _lock(repository: GitRepository) -> Path:
    return paths.home() / "merging" / f"{worktrees.folder_for(repository).name}.lock"
