"""Finds the branch that merges go into, and moves it without harm to a checkout of it."""

import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from bus.fleet import git
from bus.fleet.merging import obstacles
from memory.core import git as repositories
from memory.core import gitcommand
from memory.core.errors import AisquareError
from memory.core.git import GitRepository
from memory.core.system import processes

HEADS = "refs/heads/"
# While these exist, git will come back to the branch that they name.
_RETURNS_TO = {
    "rebase-merge/head-name": "a rebase",
    "rebase-apply/head-name": "a rebase",
    "rebase-merge/update-refs": "a rebase",
    "BISECT_START": "a bisection",
}
_UNDER_WAY = {
    "MERGE_HEAD": "a merge",
    "CHERRY_PICK_HEAD": "a cherry-pick",
    "REVERT_HEAD": "a revert",
    "sequencer": "a cherry-pick or revert",
    "rebase-apply": "`git am`",
}


class TargetBusy(AisquareError):
    """The target cannot move until a person has done something in their checkout."""

    def __init__(self, message: str) -> None:
        super().__init__("target_busy", message)


def default(repository: GitRepository) -> str:
    """Return the branch of the main checkout, also during a rebase, or "" if it is on none."""
    main = GitRepository(repository.principal, repository.common_dir, repository.common_dir)
    branch = main.branch()
    if branch != main.head()[:12]:
        return branch
    rebased = (main.git_dir / kind / "head-name" for kind in ("rebase-merge", "rebase-apply"))
    names = (name for name in map(repositories.read, rebased) if name.startswith(HEADS))
    return next(names, "").removeprefix(HEADS)


def find(repository: GitRepository, name: str = "") -> "TargetBranch":
    """Return the named branch, or else the default. Raise AisquareError if there is none."""
    if not (name := name.removeprefix(HEADS) or default(repository)):
        message = "The main checkout is on no branch. Name the one to merge into with --into."
        raise AisquareError("invalid_value", message)
    listed = git.output(repository.top, "for-each-ref", "--format=%(refname) %(symref)", HEADS)
    branches = dict(line.split(" ") for line in listed.split("\n") if line)
    if HEADS + name not in branches:
        fix = "Create it, or name another with --into" if branches else "Make a first commit"
        raise AisquareError("not_found", f"There is no branch {name!r}. {fix}.", name)
    return TargetBranch(repository, branches[HEADS + name].removeprefix(HEADS) or name)


@dataclass(frozen=True)
class TargetBranch:
    """A branch that only ever moves forward."""

    repository: GitRepository
    name: str

    @property
    def ref(self) -> str:
        return HEADS + self.name

    def head(self) -> str:
        """Return the branch's commit. Raise AisquareError if it was renamed or deleted."""
        if not (found := self._tip()):
            fix = "Bring it back, or stop and start again with another --into"
            message = f"The branch {self.name} is gone, so nothing can be merged. {fix}."
            raise AisquareError("not_found", message, self.name)
        return found

    def exists(self) -> bool:
        # A file of that name spares the supervisor a run of git every few seconds.
        return os.path.isfile(self.repository.common_dir / self.ref) or bool(self._tip())

    def or_default(self) -> "TargetBranch":
        """Return this branch, or the main checkout's if it was renamed or deleted."""
        return self if self.exists() else TargetBranch(self.repository, default(self.repository))

    def former_tips(self) -> set[str]:
        """Return the commits that the branch has pointed to, as far as git has logged them."""
        return set(git.output(self.repository.top, "rev-list", "-g", self.ref, "--").split())

    def _tip(self) -> str:
        words = ("rev-parse", "-q", "--verify", self.ref)
        found = git.run(self.repository.top, *words, check=False)
        # Git exits with 1 for a missing ref, and with more for any other failure.
        if found.returncode > 1:
            raise git.GitError(found.stderr)
        return found.stdout.strip()

    def require_movable(self, old: str, new: str) -> None:
        """Raise TargetBusy if moving from `old` to `new` would disturb a person's work."""
        if (checkout := self._checkout()) and (files := obstacles.between(checkout, old, new)):
            raise TargetBusy(
                f"Uncommitted files in {checkout} are in the way: {named(files)}. "
                "Commit them, or move them aside."
            )

    def advance(self, old: str, new: str, why: str) -> bool:
        """Move the branch and its checkout to `new`. Return False if it is no longer at `old`."""
        checkout = self._checkout()
        try:
            with _locked(checkout or self.repository.top, self.ref, old, new, why) as transaction:
                # Now nobody can commit to the branch, or switch that checkout to another.
                if self._checkout() != checkout:
                    return False
                self.require_movable(old, new)
                _commit(transaction, checkout, old, new)
        except git.GitError:
            if self.head() == old:
                raise
            return False
        return True

    def _checkout(self) -> Path | None:
        """Return the folder that has the branch checked out. Raise TargetBusy if it is in use."""
        found = []
        for folder, is_on_it in self._worktrees().items():
            checkout = repositories.find(folder)
            if checkout is None or checkout.top != folder or checkout.git_dir == folder:
                if is_on_it:
                    fix = "Run this there, or run `git worktree prune` if it is gone"
                    raise TargetBusy(f"The checkout of {self.name} is not at {folder}. {fix}.")
                continue
            for file, doing in (_RETURNS_TO | _UNDER_WAY if is_on_it else _RETURNS_TO).items():
                path = checkout.git_dir / file
                names = {self.ref, self.name} & set(repositories.read(path).split("\n"))
                if names or (is_on_it and path.exists()):
                    raise TargetBusy(f"{folder} is in the middle of {doing}. Finish or abort it.")
            if is_on_it:
                found.append(folder)
        if len(found) > 1:
            where = named([str(folder) for folder in found])
            raise TargetBusy(
                f"{self.name} is checked out more than once: {where}. Leave it in one."
            )
        return found[0] if found else None

    def _worktrees(self) -> dict[Path, bool]:
        """Return each checkout of the repository, and whether it is on the branch."""
        own, found = self.repository, {}
        for record in git.output(own.top, "worktree", "list", "--porcelain").split("\n\n"):
            first, *others = record.split("\n")
            folder = Path(os.path.realpath(first.removeprefix("worktree ")))
            # Git lists a submodule, or a checkout with a separate git directory, by the latter.
            found[own.top if folder == own.git_dir else folder] = f"branch {self.ref}" in others
        return found


def named(files: list[str], most: int = 20) -> str:
    """Return the first files' names, and how many more there are."""
    more = f", and {len(files) - most:,} more" if len(files) > most else ""
    return ", ".join(name if name.isprintable() else repr(name) for name in files[:most]) + more


@contextmanager
def _locked(folder: Path, ref: str, old: str, new: str, why: str) -> Iterator[IO[bytes]]:
    """Lock the ref at `old`, and yield the stream on which "commit" would move it to `new`.

    If the stream closes first, as it does when we are killed, git lets go and changes nothing.
    """
    program = gitcommand.executable(git.environment())
    with subprocess.Popen(
        [program, *git.SETTINGS, "-C", folder, "update-ref", "-m", why, "--stdin"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        bufsize=0,
        env=git.environment(),
        **processes.detached(),
    ) as update:
        assert update.stdin
        assert update.stdout
        update.stdin.write(os.fsencode(f"start\nupdate {ref} {new} {old}\nprepare\n"))
        said = b""
        while (line := update.stdout.readline()) != b"prepare: ok\n":
            if not line:
                raise git.GitError(os.fsdecode(said))
            said += line.removeprefix(b"start: ok\n")
        yield update.stdin
        update.stdin.close()
        said = update.stdout.read()
    if update.returncode:
        raise git.GitError(os.fsdecode(said))


def _commit(transaction: IO[bytes], checkout: Path | None, old: str, new: str) -> None:
    """Update the checkout's files and then the ref, in a process that our death does not stop."""
    if checkout is None:
        transaction.write(b"commit\n")
        return
    git.run(checkout, "update-index", "-q", "--refresh", check=False)
    update = ("read-tree", "--no-recurse-submodules", "-m", "-u", old, new)
    if os.name == "nt":
        # cmd would run a `git.bat` in the checkout, and git refuses the CRLF of its `echo`. If we
        # die between these two steps, the next queue finishes the move.
        git.run(checkout, *update)
        transaction.write(b"commit\n")
        return
    # Not a pipe, which would end git once we were gone; and not `run`, which kills it on Ctrl-C.
    with tempfile.TemporaryFile() as said:
        step = subprocess.Popen(
            f"git {' '.join((*git.SETTINGS, *update))} >&2 && echo commit",
            shell=True,
            cwd=checkout,
            stdin=subprocess.DEVNULL,
            stdout=transaction,
            stderr=said,
            env=git.environment(),
            **processes.detached(),
        )
        if step.wait():
            said.seek(0)
            raise git.GitError(os.fsdecode(said.read()))
