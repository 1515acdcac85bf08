"""Works out the names by which one remote repository is known. It only reads settings."""

import re
import shlex
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from glob import glob
from pathlib import Path
from urllib.parse import unquote

from memory.core import caller, git

# Their addresses mean the same to everyone, whatever mirror or proxy this machine goes through.
_PUBLIC_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "dev.azure.com", "codeberg.org")
_AZURE = "dev.azure.com"
_NUMERIC_HOST = re.compile(r"[\d.]+|[^:]*:.*|localhost")
_REST = "\x01"
_INCLUDE_DEPTH = 4


def canonical(remote: str) -> str:
    """Return a normalised remote without the parts that its host adds for one protocol."""
    if not git.shared_remote(remote):
        return remote
    host, *path = unquote(remote).lower().split("/")
    first, _, domain = host.partition(".")
    if domain == "visualstudio.com":
        if first != "vs-ssh":
            path = [first, *path[path[:1] == ["defaultcollection"] :]]
        host = _AZURE
    elif first in ("ssh", "altssh", "www") and "." in domain:
        host = domain
    if host == _AZURE:
        path = [part for part in path[path[:1] == ["v3"] :] if not part.startswith("_")]
        # A repository with its project's name may leave the project out.
        path += path[1:] if len(path) == 2 else []
    elif host not in _PUBLIC_HOSTS and path[-3:-2] == ["scm"] and len(path) <= 4:
        # Bitbucket Data Center, perhaps below a context path.
        path = path[-2:]
    return "/".join([host, *path])


class RemoteAliases:
    """Resolves git's `insteadOf` and SSH's `Host` aliases, as one repository sees them."""

    def __init__(self, repository: git.GitRepository) -> None:
        self.repository = repository

    def names(self, remote: str) -> list[str]:
        """Return every name of a normalised remote, first the one that others would know."""
        written = canonical(remote)
        if not git.shared_remote(remote):
            return [remote] if remote else []
        rewritten = self._rewritten(remote)
        host, _, path = rewritten.partition("/")
        real = _ssh_host(host) if git.shared_remote(rewritten) else host
        found = [canonical(f"{real}/{path}"), canonical(rewritten)]
        # A host without a dot is a local alias, which may mean another host on another machine.
        if "." in written.partition("/")[0]:
            found.append(written)
        return sorted(dict.fromkeys(found), key=_obscurity)

    def _rewritten(self, remote: str) -> str:
        fitting = [rule for rule in self._rewrites if remote.startswith(rule[0])]
        old, new = max(fitting, key=lambda rule: len(rule[0]), default=("", ""))
        return (new + remote.removeprefix(old)).removesuffix(".git")

    @cached_property
    def _rewrites(self) -> list[tuple[str, str]]:
        """Return each `insteadOf` prefix and its replacement, normalised like a remote."""
        said = self.repository.ask("config", "-z", "--get-regexp", r"^url\..*\.insteadof$")
        rules = []
        for key, _, prefix in (one.partition("\n") for one in said.split("\0") if one):
            base = key.removeprefix("url.").removesuffix(".insteadof")
            old, new = (self._as_prefix(url) for url in (prefix, base))
            rules += [(old, new)] if old and new and old != new else []
        return rules

    def _as_prefix(self, url: str) -> str:
        normal = git.normalise_remote(url + _REST, self.repository.principal)
        return normal.removesuffix(_REST).removesuffix(".git") if "/" in normal[:-1] else ""


def address(repository: git.GitRepository) -> str:
    """Return the repository's remote as other machines would name it, or "" if it has none."""
    return next(iter(RemoteAliases(repository).names(repository.remote())), "")


def _obscurity(name: str) -> tuple[bool, bool]:
    host = name.partition("/")[0]
    return host not in _PUBLIC_HOSTS, "." not in host or bool(_NUMERIC_HOST.fullmatch(host))


def _ssh_host(alias: str) -> str:
    """Return the `HostName` of an alias. `ssh -G` is avoided because it runs `Match exec`."""
    applies = True
    for key, values in _ssh_settings(caller.current().user_home() / ".ssh/config", alias):
        if key in ("host", "match"):
            applies = _opens_for(alias, key, values)
        elif key == "hostname" and applies and values:
            real = values[0].lower().replace("%h", alias)
            # Tunnels to different servers all end here.
            return alias if real in ("localhost", "127.0.0.1", "::1") else real
    return alias


def _opens_for(alias: str, key: str, values: list[str]) -> bool:
    """Return whether a `Host` or `Match` line applies. Only a match on the host can apply."""
    patterns = [value.lower() for value in values]
    if key == "match":
        if len(patterns) == 2 and patterns[0] in ("host", "originalhost"):
            patterns = patterns[1].split(",")
        else:
            patterns = ["*"] if patterns == ["all"] else []
    fitting = [one for one in patterns if fnmatchcase(alias, one.removeprefix("!"))]
    return bool(fitting) and not any(one.startswith("!") for one in fitting)


def _ssh_settings(file: Path, alias: str, depth: int = 0) -> Iterator[tuple[str, list[str]]]:
    """Yield each keyword of an SSH config with its values, following `Include`."""
    who, applies = caller.current(), True
    for line in git.read(file).splitlines():
        try:
            key, *values = shlex.split(line.replace("=", " ", 1), comments=True)
        except ValueError:
            continue
        key = key.lower()
        if key in ("host", "match"):
            applies = _opens_for(alias, key, values)
        if key != "include":
            yield key, values
        elif applies and depth < _INCLUDE_DEPTH:
            for value in values:
                pattern = who.path(value) if value[:2] == "~/" else who.user_home() / ".ssh" / value
                for name in sorted(glob(str(pattern))):
                    yield from _ssh_settings(Path(name), alias, depth + 1)
                    yield "host", ["*"]
