"""Reads a repository's branch, commit and remote from the files in `.git`.

Starting git slows a hook, so it is run only for what those files cannot tell.
"""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from memory.core import caller, textfiles

_SECTION = re.compile(r'\[\s*([\w.-]+)(?:\s+"(.*)")?\s*\]')
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?(/.*)?", re.I | re.DOTALL)
_SCP_ADDRESS = re.compile(r"(?:[^/]*@)?([^/:@]{2,}+):(.*)", re.DOTALL)
_METADATA_BYTES = 1 << 20


@dataclass(frozen=True)
class GitRepository:
    """One checkout: its top folder, its git directory, and the one that its worktrees share."""

    top: Path
    git_dir: Path
    common_dir: Path
    # For jj: the first workspace of the repository.
    workspace_of: Path | None = None

    @property
    def principal(self) -> Path:
        """Return the main checkout of all worktrees, or a bare repository's own folder."""
        if self.workspace_of:
            return self.workspace_of
        if self.git_dir == self.common_dir:
            return self.top
        return self.common_dir.parent if self.common_dir.name == ".git" else self.common_dir

    def branch(self) -> str:
        """Return the checked-out branch, or else the start of the commit's hash."""
        if self._has_reftable():
            return self._ask_reftable("branch", "--show-current") or self.head()[:12]
        head = read(self.git_dir / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref:") else head[:12]

    def head(self) -> str:
        """Return the checked-out commit, or "" if there is none."""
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
        """Return the normalised address of `origin`, or else of the first remote.

        Aliases in it are left as written. `remotes.address` resolves them.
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
        """Return when the repository's config, and so perhaps its remote, last changed."""
        try:
            return (self.common_dir / "config").stat().st_ctime
        except OSError:
            return 0

    def ignores_case(self) -> bool:
        return dict(self._settings()).get("core.ignorecase", "").lower() in caller.ON

    def birthmark(self) -> str:
        """Return a mark that survives a rename, but differs after a new `git init` or clone."""
        try:
            stat = (self.common_dir / "description").stat()
        except OSError:
            return ""
        # A copy keeps the modification time and may reuse a deleted file's inode, so the change
        # time is added to tell it apart.
        is_copy = stat.st_ctime_ns != stat.st_mtime_ns
        return f"{stat.st_ino}:{stat.st_mtime_ns}" + (f":{stat.st_ctime_ns}" if is_copy else "")

    def has_commits(self) -> bool:
        if self._has_reftable():
            return bool(self.head())
        heads = self.common_dir / "refs" / "heads"
        return (self.common_dir / "packed-refs").exists() or any(heads.glob("*"))

    def first_commit(self) -> str:
        return self.ask("rev-list", "--max-parents=0", "HEAD").rpartition("\n")[2]

    def ask(self, *words: str) -> str:
        """Run a git command and return its output, or "" if it fails or git is missing."""
        from memory.core import gitcommand

        options = [f"--git-dir={self.git_dir}"]
        try:
            printed = gitcommand.output(None, *words, options=options, timeout=2)
        except gitcommand.GitFailed:
            return ""
        return printed.decode(errors="replace").strip()

    def run(
        self,
        *words: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        timeout: float = 30,
    ) -> bytes:
        """Run a git command in the checkout and return its output. Raise GitFailed if it fails.

        Paths are read literally, not as patterns. `env` adds to git's environment.
        """
        from memory.core import gitcommand

        return gitcommand.output(
            self.top,
            *words,
            options=[f"--git-dir={self.git_dir}", "--literal-pathspecs"],
            stdin=stdin,
            env={**gitcommand.environment(), **(env or {})},
            timeout=timeout,
        )

    def _has_reftable(self) -> bool:
        return os.path.isdir(self.common_dir / "reftable")

    def _ask_reftable(self, *words: str) -> str:
        """Run git, caching the answer until the list of reftables changes with any ref."""
        lists = [read(top / "reftable/tables.list") for top in (self.git_dir, self.common_dir)]
        return _remembered(self, words, (*lists, caller.current().env.get("PATH", "")))

    def _packed(self, ref: str) -> str:
        packed = read(self.common_dir / "packed-refs")
        lines = (line.split() for line in packed.splitlines())
        found = next((words[0] for words in lines if words[1:] == [ref]), "")
        is_cut = len(packed) > _METADATA_BYTES // 2
        return found or (self.ask("rev-parse", "--revs-only", "HEAD") if is_cut else "")

    def _settings(self) -> Iterator[tuple[str, str]]:
        """Yield the names and values in the repository's own config file."""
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
    """Return the repository that holds `folder`, which must have its symlinks resolved.

    With `jj`, a workspace of jj counts too, though git itself does not work in one.
    """
    for candidate in (folder, *folder.parents):
        if repository := _at(candidate) or (_behind_jj(candidate) if jj else None):
            # A home folder that is kept in git for its dotfiles is not the project of every folder
            # in it.
            if candidate != folder and candidate == caller.current().user_home().resolve():
                return None
            return repository
    return None


def are_worktrees(one: Path, other: Path) -> bool:
    """Return whether both folders are the tops of checkouts of one repository."""
    first, second = _at(one), _at(other)
    return bool(first and second and first.common_dir.resolve() == second.common_dir.resolve())


def normalise_remote(url: str, base: Path) -> str:
    """Return one spelling for every URL of a repository, without user name or password."""
    match = _URL.fullmatch(url) or _SCP_ADDRESS.fullmatch(url)
    if match is None or not match[1]:
        local = (base / url.removeprefix("file://").partition("\0")[0]).resolve()
        return str(local.parent if local.name == ".git" else local)
    path = (match[2] or "").partition("?")[0].strip("/").removesuffix(".git")
    return f"{match[1]}/{path}".lower()


def shared_remote(remote: str) -> str:
    """Return a normalised remote, or "" for a local folder, which other machines lack."""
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
    # In an added workspace, `.jj/repo` is a file that points to the first workspace's folder.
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
            # Asking for the limit itself would allocate that much.
            size = min(os.fstat(file.fileno()).st_size, _METADATA_BYTES)
            return textfiles.decode_lossy(file.read(size)).strip()
    except (OSError, ValueError):
        return ""
