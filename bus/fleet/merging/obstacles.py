"""Finds the uncommitted work in a checkout that moving its branch would overwrite."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from bus.fleet import git


def between(checkout: Path, old: str, new: str) -> list[str]:
    """Return the uncommitted files that going from `old` to `new` would change.

    Git refuses most of them by itself, but would overwrite one that is ignored.
    """
    fields = git.paths(checkout, "diff-tree", "-r", "-z", "--name-status", old, new)
    changed = dict(zip(fields[1::2], fields[::2], strict=True))
    status = ("status", "--porcelain", "-z", "-uno", "--no-renames", "--ignore-submodules")
    edited = {line[3:]: line[1] for line in git.paths(checkout, "--no-optional-locks", *status)}
    # What is staged just as `new` has it is no loss. A power cut in mid-move leaves that.
    pending = set(git.paths(checkout, "diff-index", "--cached", "-z", "--name-only", new))
    found = {name for name in changed.keys() & edited if name in pending or edited[name] != " "}
    found.update(_overlooked(checkout, changed), _untracked(checkout, changed, pending))
    return sorted(found)


def _overlooked(checkout: Path, changed: dict[str, str]) -> Iterator[str]:
    """Yield the edited files that `git status` was told to pass over, as by `--skip-worktree`."""
    for line in git.paths(checkout, "ls-files", "-z", "-v", "--stage"):
        facts, _, name = line.partition("\t")
        is_overlooked = facts[0] != "H" and name in changed and os.path.isfile(checkout / name)
        if is_overlooked and git.output(checkout, "hash-object", "--", name) not in facts:
            yield name


def _untracked(checkout: Path, changed: dict[str, str], pending: set[str]) -> Iterator[str]:
    """Yield the untracked and ignored files that stand where new ones must go."""
    # Folded, since on a disk that ignores case a file renamed to another case seems to be there.
    leaving = {name.casefold() for name, how in changed.items() if how in "DT"}
    arriving = (name for name in pending if changed.get(name) in ("A", "T"))
    for place in set(filter(None, (_taken(checkout, name) for name in arriving))):
        if os.path.islink(checkout / place) or not os.path.isdir(checkout / place):
            if place.casefold() not in leaving:
                yield place
        elif changed.get(place) != "T":
            others = ("--literal-pathspecs", "ls-files", "-z", "--others", "--", place)
            yield from git.paths(checkout, *others)
        elif any((checkout / place).iterdir()):
            # A file would replace a submodule.
            yield place


def _taken(checkout: Path, name: str) -> str | None:
    """Return what stands where a new file, or one of its folders, must go."""
    for parent in reversed(PurePosixPath(name).parents[:-1]):
        if os.path.islink(checkout / parent) or os.path.isfile(checkout / parent):
            return str(parent)
    return name if os.path.lexists(checkout / name) else None
