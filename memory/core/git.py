"""What a folder's `.git` says, read from its files because starting git costs more than a hook."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

from memory.core import caller

_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]')
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?(/.*)?", re.I | re.DOTALL)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?([^/:@]{2,}+):(.*)", re.DOTALL)
_METADATA_BYTES = 1 << 20


@dataclass(frozen=True)
class Repository:
    top: Path
    git_dir: Path
    common_dir: Path

    @property
    def principal(self) -> Path:
        """The checkout that all worktrees share; for a bare repository, its own folder."""
        if self.git_dir == self.common_dir:
            return self.top
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def branch(self) -> str:
        head = _read(self.git_dir / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:12]

    def head(self) -> str:
        """The commit that is checked out; empty if there is none, or its refs are not files."""
        found = _read(self.git_dir / "HEAD")
        if found.startswith("ref: "):
            ref = found.removeprefix("ref: ")
            packed = (line.split() for line in _read(self.common_dir / "packed-refs").splitlines())
            found = _read(self.common_dir / ref) or next(
                (words[0] for words in packed if words[1:] == [ref]), ""
            )
        return found if re.fullmatch(r"[0-9a-f]{40,64}", found) else ""

    def remote(self) -> str:
        """The normalised address of `origin`, or else of the first remote."""
        urls: dict[str, str] = {}
        name = None
        for line in map(str.strip, _read(self.common_dir / "config").splitlines()):
            if section := _SECTION.match(line):
                name = section[2] if section[1].lower() == "remote" else None
            elif name:
                key, _, value = line.partition("=")
                if key.strip().lower() == "url":
                    urls.setdefault(name, value.strip().strip('"'))
        url = urls.get("origin") or next(iter(urls.values()), "")
        return normalise_remote(url, self.principal) if url else ""

    def birthmark(self) -> str:
        """Survives a rename, and differs after a new `git init` or clone in the same place."""
        try:
            stat = (self.common_dir / "description").stat()
        except OSError:
            return ""
        return f"{stat.st_ino}:{stat.st_mtime_ns}"

    def has_commits(self) -> bool:
        heads = self.common_dir / "refs" / "heads"
        return (self.common_dir / "packed-refs").exists() or any(heads.glob("*"))

    def first_commit(self) -> str:
        """The one thing that needs git itself. It is asked once for each checkout."""
        import subprocess

        command = ["git", f"--git-dir={self.git_dir}", "rev-list", "--max-parents=0", "HEAD"]
        env = {"PATH": caller.current().env.get("PATH", os.defpath), "GIT_NO_LAZY_FETCH": "1"}
        try:
            done = subprocess.run(
                command, capture_output=True, encoding="latin-1", timeout=2, env=env
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return done.stdout.split()[-1] if done.returncode == 0 and done.stdout.strip() else ""


def find(folder: Path) -> Repository | None:
    """The repository that holds a folder, whose path has its links resolved."""
    for candidate in (folder, *folder.parents):
        if repository := _at(candidate):
            # A home kept in git for its dot-files does not make one project of all below it.
            if candidate != folder and candidate == caller.current().user_home().resolve():
                return None
            return repository
    return None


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


def _at(folder: Path) -> Repository | None:
    dot_git = folder / ".git"
    if os.path.isdir(dot_git):
        return Repository(folder, dot_git, dot_git)
    if os.path.isfile(dot_git) and (pointer := _read(dot_git)).startswith("gitdir:"):
        git_dir = (folder / pointer.removeprefix("gitdir:").strip()).resolve()
        common_dir = (git_dir / _read(git_dir / "commondir")).resolve()
        return Repository(folder, git_dir, common_dir)
    if folder.name != ".git" and all(
        os.path.exists(folder / name) for name in ("HEAD", "objects", "refs")
    ):
        return Repository(folder, folder, folder)
    return None


def _read(path: Path) -> str:
    # Opening a pipe would hang.
    if not os.path.isfile(path):
        return ""
    try:
        with path.open("rb") as file:
            return file.read(_METADATA_BYTES).decode("utf-8-sig", "replace").strip()
    except (OSError, ValueError):
        return ""
