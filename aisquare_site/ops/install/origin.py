"""Finds how this package was installed, and the commands that update or remove it.

No command here installs by name: ours is not on PyPI, where anybody could take it.
"""

import json
import os
import shlex
import subprocess
import sys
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


def find() -> InstallOrigin:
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
    return described(record, _manager(Path(sys.prefix)) or installer)


def described(record: dict[str, Any], installer: str) -> InstallOrigin:
    """Return the origin that `record`, the content of direct_url.json, describes."""
    url = _without_password(str(record.get("url", "")))
    parts = urlsplit(url)
    place = url2pathname(parts.path) if parts.scheme == "file" else url
    below = record.get("subdirectory", "")
    if url and isinstance(vcs := record.get("vcs_info"), dict):
        revision = str(vcs.get("requested_revision") or "")
        source = f"{vcs.get('vcs', 'git')}+{url}" + f"@{revision}" * bool(revision)
        source += f"#subdirectory={below}" * bool(below)
        note = f"It follows {revision}; for a later tag or commit, name that." * bool(revision)
        return InstallOrigin(installer, "git", source, [_install(installer, source)], note)
    if url and isinstance(folder := record.get("dir_info"), dict):
        editable, source = bool(folder.get("editable")), str(Path(place, below))
        pull = [_line("git", "-C", place, "pull")] * os.path.exists(Path(place, ".git"))
        note = "" if os.path.isdir(source) else f"{source} is gone; name a new clone in its place."
        update = [*pull, _install(installer, source, editable=editable)]
        return InstallOrigin(installer, "editable" if editable else "folder", source, update, note)
    if url and "archive_info" in record:
        note = "Get the newer file from where that one came, and name it in its place."
        return InstallOrigin(installer, "wheel", place, [_install(installer, place)], note)
    note = "Its source is not recorded. Get a clone of its repository; it is not on PyPI."
    return InstallOrigin(installer, "unknown", "", [_install(installer, ANY_CLONE)], note)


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


def _install(installer: str, source: str, *, editable: bool = False) -> str:
    """Return the install command. It is forced, since new code may have the same version number.

    pip needs no forcing for a folder, which it always builds again.
    """
    words = {
        PIPX: ["pipx", "install", "--force"],
        UV_TOOL: ["uv", "tool", "install", "--force", "--reinstall"],
        UV: ["uv", "pip", "install", "--python", sys.executable, "--reinstall"],
        PIP: [sys.executable, "-m", "pip", "install"]
        + ["--force-reinstall"] * (not os.path.isdir(source)),
    }
    return _line(*words[installer], *["--editable"] * editable, source)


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
