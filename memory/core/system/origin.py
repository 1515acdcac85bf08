"""Finds how this package was installed, and the commands that update, extend or remove it.

No command here installs by name: ours is not on PyPI, where anybody could take it.
"""

import json
import os
import shlex
import subprocess
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

DISTRIBUTION = "aisquare-django"
ROOT = Path(__file__).parents[3]
PIPX, UV_TOOL, UV, PIP = "pipx", "uv tool", "uv", "pip"
ANY_CLONE = "PATH/TO/CLONE"


@dataclass(frozen=True)
class InstallOrigin:
    installer: str
    # editable, folder, git, wheel or unknown
    kind: str
    source: str
    update: list[str]
    note: str = ""

    def as_json(self) -> dict[str, Any]:
        return asdict(self)


def find(extras: Collection[str] = ()) -> InstallOrigin:
    """Return this installation's origin. Its update commands also install `extras`."""
    record, installer = {}, PIP
    # A checkout's own egg-info has no record, and may come first.
    for found in metadata.distributions(name=DISTRIBUTION):
        with suppress(ValueError, TypeError):
            record = dict(json.loads(found.read_text("direct_url.json") or ""))
            installer = UV if (found.read_text("INSTALLER") or "").strip() == UV else PIP
            break
    if (ROOT / "manage.py").is_file():
        # The code runs from a checkout, whatever else is installed beside it.
        record = {"url": ROOT.as_uri(), "dir_info": {"editable": True}}
    return described(record, _manager(Path(sys.prefix)) or installer, extras)


def described(
    record: dict[str, Any], installer: str, extras: Collection[str] = ()
) -> InstallOrigin:
    """Return the origin that `record`, the content of direct_url.json, describes."""
    url = _without_password(str(record.get("url", "")))
    parts = urlsplit(url)
    place = url2pathname(parts.path) if parts.scheme == "file" else url
    below, first = record.get("subdirectory", ""), []
    if url and isinstance(vcs := record.get("vcs_info"), dict):
        kind, source, note = "git", f"{vcs.get('vcs', 'git')}+{url}", ""
        if revision := vcs.get("requested_revision"):
            source += f"@{revision}"
            note = f"It follows {revision}; for a later tag or commit, name that."
        if below:
            source += f"#subdirectory={below}"
    elif url and isinstance(folder := record.get("dir_info"), dict):
        kind, source = "editable" if folder.get("editable") else "folder", str(Path(place, below))
        if os.path.exists(Path(place, ".git")):
            first.append(_line("git", "-C", place, "pull"))
        note = "" if os.path.isdir(source) else f"{source} is gone; name a new clone in its place."
    elif url and "archive_info" in record:
        kind, source = "wheel", place
        note = "Get the newer file from where that one came, and name it in its place."
    else:
        kind, source = "unknown", ""
        note = "Its source is not recorded. Get a clone of its repository; it is not on PyPI."
    # New code may have the same version number. pip always builds a folder again.
    forcing = {
        PIPX: [],
        UV_TOOL: ["--force", "--reinstall"],
        UV: ["--reinstall"],
        PIP: [] if os.path.isdir(source) else ["--force-reinstall"],
    }
    target = _target(kind, source or ANY_CLONE, extras)
    update = _line(*_install(installer), *forcing[installer], *target)
    return InstallOrigin(installer, kind, source, [*first, update], note)


def addition(extras: Collection[str], package: InstallOrigin | None = None) -> str:
    """Return the command that gives this installation these extras.

    If its source is gone, the command names the extras' libraries instead.
    """
    package = package or find()
    source = package.source
    if source.startswith("git+file:"):
        source = url2pathname(urlsplit(source).path.partition("@")[0])
    if "://" in source or os.path.exists(source):
        return _line(*_install(package.installer), *_target(package.kind, package.source, extras))
    if package.installer == PIPX:
        return _line("pipx", "inject", "--force", Path(sys.prefix).name, *_libraries(extras))
    return _line(*_install(PIP if package.installer == PIP else UV), *_libraries(extras))


def removal(installer: str) -> str:
    words = {
        PIPX: ["pipx", "uninstall"],
        UV_TOOL: ["uv", "tool", "uninstall"],
        UV: ["uv", "pip", "uninstall", "--python", sys.executable],
        PIP: [sys.executable, "-m", "pip", "uninstall"],
    }
    return _line(*words[installer], DISTRIBUTION)


def _manager(environment: Path) -> str:
    signs = {"pipx_metadata.json": PIPX, "uv-receipt.toml": UV_TOOL}
    return next((name for sign, name in signs.items() if (environment / sign).is_file()), "")


def _install(installer: str) -> list[str]:
    # These two may make the environment anew, and would take their default Python for it.
    same_python = ["--python", getattr(sys, "_base_executable", sys.executable)]
    return {
        PIPX: ["pipx", "install", "--force", *same_python],
        UV_TOOL: ["uv", "tool", "install", *same_python],
        UV: ["uv", "pip", "install", "--python", sys.executable],
        PIP: [sys.executable, "-m", "pip", "install"],
    }[installer]


def _target(kind: str, source: str, extras: Collection[str]) -> list[str]:
    if extras:
        named = f"[{','.join(sorted(extras))}]"
        source = f"{DISTRIBUTION}{named} @ {source}" if "://" in source else source + named
    return ["--editable", source] if kind == "editable" else [source]


def _libraries(extras: Collection[str]) -> Iterator[str]:
    for line in metadata.requires(DISTRIBUTION) or []:
        library, _, marker = line.partition(";")
        if any(f'extra == "{extra}"' in marker for extra in extras):
            # Windows quotes only a word with a space, and its shells take < for a redirection.
            yield library.strip().replace("<", " <")


def _line(*words: str) -> str:
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _without_password(url: str) -> str:
    """Remove credentials from a URL. Over HTTP, the user name may be a token too."""
    try:
        parts = urlsplit(url)
    except ValueError:
        return ""
    has_secret = parts.password or (parts.username and parts.scheme.startswith("http"))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl() if has_secret else url
