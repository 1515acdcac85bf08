"""What a folder's `.git` says. Starting git slows a hook, so it is asked only what no file says."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memory.core import caller, textfiles

_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]')
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?(/.*)?", re.I | re.DOTALL)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?([^/:@]{2,}+):(.*)", re.DOTALL)
_METADATA_BYTES = 1 << 20
# What git needs to find its settings. Nothing that would point it at another repository.
_PASSED_ON = (
    *("HOME", "USERPROFILE", "SYSTEMROOT", "XDG_CONFIG_HOME"),
    *("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM"),
)


@dataclass(frozen=True)
class GitRepository:
    top: Path
    git_dir: Path
    common_dir: Path
    # For jj: the first workspace of the repository.
    workspace_of: Path | None = None

    @property
    def principal(self) -> Path:
        """The checkout that all worktrees share; for a bare repository, its own folder."""
        if self.workspace_of:
            return self.workspace_of
        if self.git_dir == self.common_dir:
            return self.top
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def branch(self) -> str:
        """The branch that is checked out, or else the start of the commit's hash."""
        if self._has_reftable():
            return self._ask_reftable("branch", "--show-current") or self.head()[:12]
        head = read(self.git_dir / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:12]

    def head(self) -> str:
        """The commit that is checked out; empty if there is none."""
        found = read(self.git_dir / "HEAD")
        if self._has_reftable():
            found = self._ask_reftable("rev-parse", "--revs-only", "HEAD")
        elif found.startswith("ref: "):
            ref = found.removeprefix("ref: ")
            found = read(self.common_dir / ref) or self._packed(ref)
        if found.startswith("ref: "):
            found = self.ask("rev-parse", "--revs-only", "HEAD")
        return found if re.fullmatch(r"[0-9a-f]{40,64}", found) else ""

    def remote(self) -> str:
        """The normalised address of `origin`, or else of the first remote, as it is written.

        `remotes.address` resolves its aliases.
        """
        settings = list(self._settings())
        if any(name.startswith("include") for name, _ in settings):
            asked = self.ask("config", "--local", "--includes", "-z", "--get-regexp", "^remote")
            pairs = (one.partition("\n") for one in asked.split("\0") if one)
            settings = [(name, value) for name, _, value in pairs] or settings
        urls = [pair for pair in settings if pair[0][:7] == "remote." and pair[0][-4:] == ".url"]
        url = min(urls, key=lambda pair: pair[0] != "remote.origin.url", default=("", ""))[1]
        return normalise_remote(url, self.principal) if url else ""

    def configured_at(self) -> float:
        """When its config, and so perhaps its remote, last changed."""
        try:
            return (self.common_dir / "config").stat().st_ctime
        except OSError:
            return 0

    def ignores_case(self) -> bool:
        return dict(self._settings()).get("core.ignorecase", "").lower() in caller.ON

    def birthmark(self) -> str:
        """Survives a rename, and differs after a new `git init` or clone in the same place."""
        try:
            stat = (self.common_dir / "description").stat()
        except OSError:
            return ""
        # A copy keeps the time of writing, and may get the inode of one that was deleted.
        is_copy = stat.st_ctime_ns != stat.st_mtime_ns
        return f"{stat.st_ino}:{stat.st_mtime_ns}" + f":{stat.st_ctime_ns}" * is_copy

    def has_commits(self) -> bool:
        if self._has_reftable():
            return bool(self.head())
        heads = self.common_dir / "refs" / "heads"
        return (self.common_dir / "packed-refs").exists() or any(heads.glob("*"))

    def first_commit(self) -> str:
        return self.ask("rev-list", "--max-parents=0", "HEAD").rpartition("\n")[2]

    def ask(self, *words: str) -> str:
        """What a git command prints; empty if it fails, or git is missing."""
        import subprocess

        given = caller.current().env
        env = {name: given[name] for name in _PASSED_ON if name in given}
        env |= {"PATH": given.get("PATH", os.defpath), "GIT_NO_LAZY_FETCH": "1"}
        command = ["git", f"--git-dir={self.git_dir}", *words]
        try:
            done = subprocess.run(
                command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2, env=env
            )
        except (OSError, ValueError, subprocess.TimeoutExpired):
            return ""
        return done.stdout.decode(errors="replace").strip() if done.returncode == 0 else ""

    def _has_reftable(self) -> bool:
        return os.path.isdir(self.common_dir / "reftable")

    def _ask_reftable(self, *words: str) -> str:
        """Every change of a ref renames a table, so an answer holds while their list does."""
        lists = [read(top / "reftable/tables.list") for top in (self.git_dir, self.common_dir)]
        return _remembered(self, words, (*lists, caller.current().env.get("PATH", "")))

    def _packed(self, ref: str) -> str:
        packed = read(self.common_dir / "packed-refs")
        lines = (line.split() for line in packed.splitlines())
        found = next((words[0] for words in lines if words[1:] == [ref]), "")
        is_cut = len(packed) > _METADATA_BYTES // 2
        return found or (self.ask("rev-parse", "--revs-only", "HEAD") if is_cut else "")

    def _settings(self) -> Iterator[tuple[str, str]]:
        """The names and values in the repository's own config file."""
        section = ""
        for line in map(str.strip, read(self.common_dir / "config").splitlines()):
            if heading := _SECTION.match(line):
                section = ".".join(filter(None, [heading[1].lower(), heading[2]]))
                line = line[heading.end() :]
            key, has_value, value = line.partition("=")
            if has_value and not key.startswith(("#", ";")):
                bare = value.partition(" #")[0].partition(" ;")[0]
                yield f"{section}.{key.strip().lower()}", bare.strip().strip('"')


@lru_cache(maxsize=256)
def _remembered(repository: GitRepository, words: tuple[str, ...], state: tuple[str, ...]) -> str:
    return repository.ask(*words)


def find(folder: Path, *, jj: bool = False) -> GitRepository | None:
    """The repository that holds a folder, whose path has its links resolved.

    With `jj`, a workspace of jj counts too, though git itself does not work in one.
    """
    for candidate in (folder, *folder.parents):
        if repository := _at(candidate) or (_behind_jj(candidate) if jj else None):
            # A home kept in git for its dot-files does not make one project of all below it.
            if candidate != folder and candidate == caller.current().user_home().resolve():
                return None
            return repository
    return None


def are_worktrees(one: Path, other: Path) -> bool:
    """Whether both folders are the tops of checkouts of one repository."""
    first, second = _at(one), _at(other)
    return bool(first and second and first.common_dir.resolve() == second.common_dir.resolve())


def normalise_remote(url: str, base: Path) -> str:
    """One spelling for all the ways to reach a repository, with no user name or password."""
    match = _URL.fullmatch(url) or _SCP_ADDRESS.fullmatch(url)
    if match is None or not match[1]:
        local = (base / url.removeprefix("file://").partition("\0")[0]).resolve()
        return str(local.parent if local.name == ".git" else local)
    path = (match[2] or "").partition("?")[0].strip("/").removesuffix(".git")
    return f"{match[1]}/{path}".lower()


def shared_remote(remote: str) -> str:
    """A normalised remote, unless it is a folder, which means nothing to another machine."""
    return "" if re.match(r"[/\\]|[A-Za-z]:", remote) else remote


def _at(folder: Path) -> GitRepository | None:
    dot_git = folder / ".git"
    if os.path.isdir(dot_git):
        return GitRepository(folder, dot_git, dot_git)
    if os.path.isfile(dot_git) and (pointer := read(dot_git)).startswith("gitdir:"):
        git_dir = (folder / pointer.removeprefix("gitdir:").strip()).resolve()
        common_dir = (git_dir / read(git_dir / "commondir")).resolve()
        return GitRepository(folder, git_dir, common_dir)
    if folder.name != ".git" and all(
        os.path.exists(folder / name) for name in ("HEAD", "objects", "refs")
    ):
        return GitRepository(folder, folder, folder)
    return None


def _behind_jj(folder: Path) -> GitRepository | None:
    repo = folder / ".jj/repo"
    if not os.path.exists(repo):
        return None
    # In a further workspace it is a file that names the first one's.
    repo = Path(os.path.realpath(repo.parent / (read(repo).partition("\0")[0] or "repo")))
    if not (target := read(repo / "store/git_target").partition("\0")[0]):
        return None
    git_dir = Path(os.path.realpath(repo / "store" / target))
    first = git_dir.parent if git_dir.name == ".git" else repo.parent.parent
    return GitRepository(folder, git_dir, git_dir, first)


def read(path: Path) -> str:
    """Return the start of a small file of settings, or nothing if it cannot be read."""
    # Opening a pipe would hang.
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return textfiles.decode_lossy(file.read(_METADATA_BYTES)).strip()
    except (OSError, ValueError):
        return ""
