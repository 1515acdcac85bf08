"""Stores each profile's login to a team server, in a private file that is never backed up."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path

from memory.core import config, limits, paths, textfiles
from memory.core.errors import AisquareError


@dataclass(frozen=True)
class Login:
    """The address of a team server, and the key and options for calling it."""

    url: str
    token: str = field(default="", repr=False)
    user: str = ""
    allow_plain_http: bool = False
    # SSL_CERT_FILE as it was at login, since hooks and jobs may not get the variable.
    ca_file: str = ""
    # Whether the key may read its user's private entries on the server.
    opens_private: bool = True
    # True if the key was issued for this machine. A typed-in key may be in use elsewhere too.
    is_own_key: bool = True
    profile: str = config.DEFAULT_PROFILE


def folder() -> Path:
    return paths.home() / "logins"


def file(profile: str | None = None) -> Path:
    return folder() / f"{profile or config.profile()}.json"


def exist() -> bool:
    """Return whether any profile is logged in. This costs one system call, so hooks may ask."""
    return os.path.isdir(folder())


def profiles() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.json"))


def load(profile: str | None = None) -> Login | None:
    """Return a profile's login, or None if it has none."""
    path = file(profile)
    if not path.exists():
        return None
    if path.stat().st_mode & 0o077:
        path.chmod(0o600)
    try:
        stored = json.loads(textfiles.read(path, limits.CONFIG_BYTES).text)
        known = {one.name: stored[one.name] for one in fields(Login) if one.name in stored}
        known["profile"] = path.stem
        login = Login(**known)
        if all(isinstance(getattr(login, one.name), one.type) for one in fields(Login)):  # type: ignore[arg-type]
            return login
    except (ValueError, TypeError, RecursionError):
        pass
    message = f"{path} is damaged. Run `aisquare logout`, then log in again."
    raise AisquareError("invalid_file", message, str(path))


def require(profile: str | None = None) -> Login:
    """Return a profile's login, or raise if it has none."""
    if login := load(profile):
        return login
    message = "You are not logged in to a team server. Run `aisquare login CODE`."
    raise AisquareError("not_logged_in", message)


def save(login: Login) -> None:
    paths.private_folder(folder())
    stored = {name: value for name, value in asdict(login).items() if name != "profile"}
    textfiles.write_atomic(file(login.profile), json.dumps(stored, indent=1).encode() + b"\n")


def forget(profile: str | None = None) -> None:
    """Delete a profile's login."""
    file(profile).unlink(missing_ok=True)
    file(profile).with_suffix(".tried").unlink(missing_ok=True)
    tidy()


def tidy() -> None:
    """Remove the logins folder if it is empty, since `exist` checks only for the folder."""
    if exist() and not any(folder().iterdir()):
        folder().rmdir()
