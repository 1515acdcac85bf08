"""Checks of the installation, the home and the settings."""

import os
import platform
import shlex
import shutil
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from aisquare_site import __version__
from aisquare_site.ops.doctor.results import FAIL, OK, REPAIRABLE, WARN, CheckResult
from aisquare_site.ops.install import home_files
from memory.core import caller, config, paths
from memory.core.system import filesystems
from memory.store import journal, location


def python() -> Iterator[CheckResult]:
    versions = f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}"
    yield CheckResult("python", OK, versions)


def install() -> Iterator[CheckResult]:
    root = Path(__file__).parents[3]
    for name in ("memory", "bus", "snapshots"):
        if not Path(loaded := sys.modules[name].__file__ or "").is_relative_to(root):
            fix = "Install aisquare in an environment of its own, with pipx or `uv tool`."
            yield CheckResult("install", FAIL, f"`{name}` was loaded from {loaded}", fix)
            return
    if shutil.which("aisquare", path=caller.current().env.get("PATH", "")):
        yield CheckResult("install", OK, f"aisquare {__version__} in {root}")
    else:
        fix = f"Add {Path(sys.executable).parent} to PATH, or install with pipx."
        yield CheckResult("install", WARN, "aisquare is not on PATH, so agents cannot run it", fix)


def home_folder() -> Iterator[CheckResult]:
    home = paths.home()
    nearest = next(folder for folder in (home, *home.parents) if os.path.lexists(folder))
    if nearest != home and nearest.is_dir() and os.access(nearest, os.W_OK):
        yield CheckResult("home", WARN, f"{home} does not exist yet", "Run `aisquare init`.")
    elif nearest != home:
        fix = "Set AISQUARE_HOME to a folder that you can write."
        yield CheckResult("home", FAIL, f"{home} cannot be created in {nearest}", fix)
    elif not home.is_dir() or not os.access(home, os.W_OK):
        fix = "Make it a folder that you can write, or set AISQUARE_HOME to one."
        repair = partial(_set_modes, {home: 0o700}) if home.is_dir() and _is_mine(home) else None
        yield CheckResult("home", FAIL, f"{home} cannot be written", fix, repair)
    elif not location.url() and (kind := filesystems.unsafe_for_wal(home)):
        yield _on_shared_disk(f"{home} is on {kind}")
    elif os.name == "posix" and home.stat().st_mode & 0o077:
        repair = partial(_set_modes, {home: 0o700}) if _is_mine(home) else None
        fix = f"Run `chmod 700 {shlex.quote(str(home))}`."
        yield CheckResult("home", WARN, f"other users can read {home}", fix, repair)
    else:
        yield CheckResult("home", OK, str(home))


def _on_shared_disk(where: str) -> CheckResult:
    if location.exists():
        with location.connected() as database:
            if journal.uses_log(database):
                detail = f"{where}, where the store's write-ahead log can lose or corrupt data"
                fix = "Quit your agents and servers, run `aisquare resident stop`, and try again."
                return CheckResult("home", FAIL, detail, fix)
    detail = f"{where}, so the store is slower, and only as safe as that system's locks"
    return CheckResult("home", WARN, detail, "Set AISQUARE_HOME to a folder on a local disk.")


def modes() -> Iterator[CheckResult]:
    """Check that only the user can read the store, the secrets and the resident's socket."""
    if os.name != "posix":
        return
    wanted = {
        file: 0o600 for pattern in home_files.PRIVATE for file in home_files.matching(pattern)
    }
    wanted |= dict.fromkeys(filter(os.path.isdir, home_files.matching("run")), 0o700)
    wrong = {
        path: mode
        for path, mode in wanted.items()
        if _is_mine(path) and (path.stat().st_mode & 0o077 or path.stat().st_mode & mode != mode)
    }
    if wrong:
        names = ", ".join(path.name for path in wrong)
        detail = f"open to other users, or closed to you: {names}"
        yield CheckResult("modes", WARN, detail, REPAIRABLE, partial(_set_modes, wrong))


def _is_mine(path: Path) -> bool:
    with suppress(OSError):
        return hasattr(os, "geteuid") and path.stat().st_uid == os.geteuid()
    return False


def _set_modes(wanted: dict[Path, int]) -> str:
    for path, mode in wanted.items():
        path.chmod(mode)
    return f"Set {', '.join(f'{path} to mode {mode:o}' for path, mode in wanted.items())}."


def configuration() -> Iterator[CheckResult]:
    if config.get("redaction.level") == "off":
        fix = "Run `aisquare config redaction standard`."
        yield CheckResult("config", WARN, "redaction is off, so secrets are stored", fix)
    else:
        yield CheckResult("config", OK, f"profile {config.profile()}, {config.file()}")
