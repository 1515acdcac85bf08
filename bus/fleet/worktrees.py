"""Makes the agents' worktrees, and removes those that hold nothing worth keeping."""

import hashlib
import itertools
import os
import re
import shutil
import tempfile
from pathlib import Path

from bus.code import handins
from bus.fleet import git
from memory.core import paths, textfiles
from memory.core.git import GitRepository, are_worktrees

INCLUDE_FILE = ".worktreeinclude"
BRANCH_PREFIX = "aisquare-"
DISCARD = "To delete a worktree with its files, run `git worktree remove --force FOLDER`."


def home() -> Path:
    return paths.home().resolve() / "worktrees"


def folder_for(repository: GitRepository) -> Path:
    """Return the folder of a repository's worktrees.

    It never changes, so that a client's trust in it lasts.
    """
    digest = hashlib.sha256(os.fsencode(repository.common_dir.resolve())).hexdigest()[:8]
    name = re.sub(r"[^\w.-]+", "-", repository.principal.name, flags=re.ASCII).strip(".-")[:40]
    return home() / f"{name or 'repository'}-{digest}"


def add(root: Path, folder: Path, into: str, *, with_branch: bool) -> None:
    """Make a worktree at the tip of `into`, on a new branch or on none."""
    paths.private_folder(paths.home()).joinpath("worktrees").mkdir(0o700, exist_ok=True)
    where = ["--no-track", "-b", new_branch(root, folder.name)] if with_branch else ["--detach"]
    # With one --force, git takes a path whose worktree was deleted by hand, but no locked one.
    git.run(root, "worktree", "add", "-q", "--force", *where, str(folder), _ref(into))


def new_branch(root: Path, name: str) -> str:
    """Return a name of ours that no branch has yet."""
    taken = _branches(root)
    suffixes = itertools.chain([""], (f".{number}" for number in itertools.count(2)))
    return next(new for suffix in suffixes if (new := BRANCH_PREFIX + name + suffix) not in taken)


def _branches(root: Path, *filters: str) -> list[str]:
    return git.output(
        root, "for-each-ref", "--format=%(refname:lstrip=2)", *filters, "refs/heads"
    ).split()


def included(root: Path) -> list[str]:
    """Return the ignored files of `root` that its `.worktreeinclude` names."""
    if not (root / INCLUDE_FILE).is_file():
        return []
    # Git reads only UTF-8, so it is given a decoded copy.
    with tempfile.TemporaryDirectory() as folder:
        patterns = Path(folder, INCLUDE_FILE)
        patterns.write_bytes(textfiles.read(root / INCLUDE_FILE).text.encode())
        words = ["ls-files", "-z", "--others", "--ignored", f"--exclude-from={patterns}"]
        return _ignored(root, git.paths(root, *words))


def _ignored(folder: Path, names: list[str]) -> list[str]:
    # "./" keeps a name that starts with ":" from being read as a pattern.
    asked = "".join(f"./{name}\0" for name in names)
    found = git.run(folder, "check-ignore", "-z", "--stdin", stdin=asked, check=False).stdout
    return [name.removeprefix("./") for name in found.split("\0") if name]


def copy_included(root: Path, folder: Path, names: list[str] | None = None) -> None:
    """Copy the included files into a worktree, without replacing any.

    Only those that the worktree ignores are copied, since an agent would commit the others.
    """
    if not (names := included(root) if names is None else names):
        return
    for name in _ignored(folder, [name for name in names if _stays_inside(folder / name, folder)]):
        source, copy = root / name, folder / name
        if os.path.lexists(copy):
            continue
        copy.parent.mkdir(parents=True, exist_ok=True)
        if source.is_symlink():
            is_inside = source.resolve().is_relative_to(root)
            copy.symlink_to(os.readlink(source) if is_inside else source.resolve())
        elif source.is_dir():
            shutil.copytree(source, copy, symlinks=True)
        else:
            shutil.copy2(source, copy)


def _stays_inside(path: Path, folder: Path) -> bool:
    """Return whether no link leads to the path. Writing through one could change any file."""
    return path.parent.resolve() == folder.resolve() / path.parent.relative_to(folder)


def uncommitted(folder: Path) -> list[str]:
    options = ("--porcelain", "-z", "--no-renames", "-unormal", "--ignore-submodules=none")
    return [line[3:] for line in git.paths(folder, "status", *options)]


def reason_to_keep(root: Path, folder: Path, into: str) -> str:
    """Return what would be lost with the worktree, or "" if it is clean and merged."""
    if not are_worktrees(root, folder):
        return "it is not a worktree of the repository"
    held = []
    if git.run(folder, "merge-base", "--is-ancestor", "HEAD", _ref(into), check=False).returncode:
        held.append(f"commits that are not in {into}")
    if files := uncommitted(folder):
        held.append(f"uncommitted changes in {handins.name_some(files)}")
    return f"it has {', and '.join(held)}" if held else ""


def _ref(into: str) -> str:
    return f"refs/heads/{into}"


def remove(root: Path, folder: Path, into: str, *, dry_run: bool = False) -> str:
    """Remove the worktree if it is clean and merged. Otherwise return why it stays."""
    try:
        if (reason := reason_to_keep(root, folder, into)) or dry_run:
            return reason
        git.run(root, "worktree", "remove", str(folder))
    except git.GitError as problem:
        return problem.message
    return ""


def delete_merged_branches(root: Path, into: str) -> None:
    """Delete the branches that we made, if `into` holds them and no worktree is on them."""
    ours = re.compile(rf"{BRANCH_PREFIX}(coder-\d+|task-[0-9a-z]{{8}})(\.\d+)?")
    merged = _branches(root, f"--merged={_ref(into)}")
    if names := [name for name in merged if name != into and ours.fullmatch(name)]:
        git.run(root, "branch", "-D", *names, check=False)
