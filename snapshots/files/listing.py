"""Lists the files of a checkout that no rule ignores, with git or without it."""

import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from memory.access import viewers
from memory.core import caller, git, gitcommand, paths
from memory.core.errors import AisquareError
from memory.core.system import filesystems
from snapshots.files import exclusions
from snapshots.files.ignorefiles import GITS, OURS, ClientIgnoreRules, IgnoreRules

MAX_FILES = 200_000
# Without git the limit is lower, since the folder may hold more than one project.
MAX_WALKED = 50_000
MAX_SUBMODULE_DEPTH = 8
GIT_WAIT_S = 60


def refusal(message: str) -> AisquareError:
    return AisquareError("not_a_project", message)


def files_in(top: Path) -> list[str]:
    """Return sorted paths relative to `top`. One may be a link, or tracked but deleted."""
    repository = _require_project(top)
    tracked = _by_git(top) if repository else None
    if tracked is None:
        found = list(_walked(top, repository))
    else:
        ours = IgnoreRules(top, OURS)
        found = list(islice((path for path in tracked if not ours.ignore(path)), MAX_FILES + 1))
    if len(found) > MAX_FILES:
        raise refusal(f"{top} has over {MAX_FILES:,} files. Leave some out in {OURS}.")
    home = Path(os.path.realpath(paths.home()))
    if home.is_relative_to(top):
        inside = f"{home.relative_to(top).as_posix()}/"
        found = [path for path in found if not path.startswith(inside)]
    withheld = ClientIgnoreRules(top)
    return sorted(path for path in set(found) if not withheld.ignore(path))


def _require_project(top: Path) -> git.GitRepository | None:
    if not top.is_dir() and viewers.current():
        raise refusal(
            "The server has no checkout of this project. Use `aisquare snapshot` in yours."
        )
    if not top.is_dir():
        raise refusal(f"{top} no longer exists. Run `aisquare init` where the project now is.")
    home = caller.current().user_home().resolve()
    repository = git.find(top)
    is_shared = top in home.parents or filesystems.holds_temporary_files(top)
    if top == home or (is_shared and not repository):
        raise refusal(f"{top} holds more than a project. Work in the project's own folder.")
    if repository and repository.git_dir == top:
        raise refusal(f"{top} is a bare repository. Work in one of its worktrees.")
    return repository


def _by_git(top: Path, depth: int = 0) -> list[str] | None:
    """List the files through git. Return None if git is missing or refuses the repository."""
    tracked = _ls_files(top, "--stage")
    # A team server's members do not see the files that its host has not added to git.
    untracked = [] if viewers.is_guest() else _ls_files(top, "--others", "--exclude-standard")
    if tracked is None or untracked is None:
        return None
    # A name with a slash at its end is another repository, or a worktree kept inside this one.
    found = [path for path in untracked if not path.endswith("/")]
    for line in tracked:
        path = line.partition("\t")[2]
        if not line.startswith("160000"):
            found.append(path)
        elif depth < MAX_SUBMODULE_DEPTH and _is_checked_out(top / path):
            found += [f"{path}/{inner}" for inner in _by_git(top / path, depth + 1) or []]
    return found


def _is_checked_out(submodule: Path) -> bool:
    return os.path.realpath(submodule) == str(submodule) and os.path.exists(submodule / ".git")


def _ls_files(top: Path, *options: str) -> list[str] | None:
    try:
        listed = gitcommand.output(top, "ls-files", "-z", *options, timeout=GIT_WAIT_S)
    except gitcommand.GitFailed:
        return None
    return os.fsdecode(listed).split("\0")[:-1]


def _walked(top: Path, repository: git.GitRepository | None) -> Iterator[str]:
    excluded = repository.common_dir / "info/exclude" if repository else None
    rule_sets = (IgnoreRules(top, GITS, excluded), IgnoreRules(top, OURS))
    folders, seen = [""], 0
    while folders:
        folder = folders.pop()
        for entry in _entries(f"{top}/{folder}"):
            path, is_folder = folder + entry.name, entry.is_dir(follow_symlinks=False)
            if is_folder:
                path += "/"
            if entry.name in exclusions.TOOL_FOLDERS or any(r.ignore(path) for r in rule_sets):
                continue
            if (seen := seen + 1) > MAX_WALKED:
                raise refusal(
                    f"{top} has over {MAX_WALKED:,} files and git does not list them. "
                    f"Work in a project's own folder, or leave some out in {OURS}."
                )
            if not is_folder:
                yield path
            elif not os.path.exists(f"{entry.path}/pyvenv.cfg"):
                folders.append(path)


def _entries(folder: str) -> Iterator[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            yield from entries
    except OSError:
        return
