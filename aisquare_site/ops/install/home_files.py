"""Lists our files in the home. The home may be any folder, so only these are ever deleted."""

import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from aisquare_site.transfer.backups import archive
from memory.core import config, paths, textfiles
from memory.core.errors import AisquareError

_HEX, _STAMP = "[0-9a-f]", "[0-9]" * 8 + "-" + "[0-9]" * 6
_PROJECT = f"projects/prj_{_HEX * 24}"
_STORE = "aisquare.sqlite3"
# What other users must not read.
PRIVATE = (_STORE, f"{_STORE}-wal", f"{_STORE}-shm", "secret-key", "serve-token", "logins/*.json")
OURS = (
    *PRIVATE,
    *(f"{_STORE}-journal", "secret-key.[0-9]*", "connections.json", "switched-project"),
    *("board-theme", "config.lock", "migrate.lock", "restoring", ".aisquare-*.tmp"),
    *("client-versions.json", "sync.lock", "logins/*.tried", "deferred/hook_*.json"),
    *("run/3??-*-*.lock", "run/3??-*-*.sock", f"run/*.{_HEX * 12}.pid"),
    *(f"jobs/{name}.lock" for name in ("worker", "turn", "cluster", "feeding")),
    *("jobs/worker.log", "jobs/connector-[0-9]*.lock"),
    *("jobs/wake", "servers/start.lock", "servers/server.log", "servers/[0-9]*-[0-9]*.json"),
    *("log/hooks.log", "log/hooks.log.1", "log/unreported"),
    *("drafts/tmp????????.md", f"screenshots/board-{_STAMP}*.svg"),
    *("models/current.json", "models/lock", "models/told", "models/trial", f"models/{_HEX * 16}"),
    *(f"backups/before-migration-{_STAMP}*", f"backups/before-restore-{_STAMP}*"),
    *(f"backups/{name}" for name in ("known.jsonl", "making", "making.lock", "partial.tmp")),
    *(f"run/team-{_HEX * 12}.*", f"run/relay-{_HEX * 12}*", "merging/*.lock"),
    f"run/mcp-prj_{_HEX * 24}-*",
    *(f"run/follow-prj_{_HEX * 24}", f"{_PROJECT}/bus-log-{_STAMP}.json"),
    *(f"{_PROJECT}/cache", f"{_PROJECT}/.snapshot-*"),
)
# aisquare-cli uses the same names, so these stay while its store is there.
SHARED = (f"{_PROJECT}/snapshot", f"{_PROJECT}/brain", f"{_PROJECT}/brain.lock")


def found() -> list[Path]:
    """Return our files, and the folders that are ours as a whole."""
    has_predecessor = paths.predecessor_database().exists()
    ours = [path for pattern in OURS for path in matching(pattern)]
    ours += filter(archive.is_ours, matching("backups/*.zip"))
    ours += filter(_is_our_config, matching("profiles/*.toml"))
    if not has_predecessor:
        ours += [path for pattern in SHARED for path in matching(pattern)]
        ours += filter(_is_our_config, matching("config.toml"))
    projects = (folder for folder in matching(_PROJECT) if folder.is_dir())
    return [*ours, *filter(_points_at_a_snapshot, (folder / "snapshot" for folder in projects))]


def matching(pattern: str) -> Iterator[Path]:
    """Yield the home's paths that match, except through links, which are the user's own."""
    home = paths.home()
    for path in sorted(home.glob(pattern)):
        if Path(os.path.realpath(path)) == home.resolve() / path.relative_to(home):
            yield path


def others(ours: list[Path]) -> list[Path]:
    """Return what would be left in the home after deleting `ours`."""
    going, ways = set(ours), set(_folders())

    def staying(folder: Path) -> Iterator[Path]:
        for path in sorted(set(folder.iterdir()) - going):
            yield from staying(path) if path in ways else [path]

    return list(staying(paths.home())) if paths.home().is_dir() else []


def delete(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def remove_empty_folders() -> None:
    """Remove our folders and the home if they are empty. A linked home stays, with its target."""
    for folder in (*sorted(_folders(), reverse=True), paths.home()):
        with suppress(OSError):
            if not folder.is_symlink():
                folder.rmdir()


def _folders() -> Iterator[Path]:
    named = {pattern.rpartition("/")[0] for pattern in OURS} - {""}
    named |= {"projects", "profiles", "worktrees", f"worktrees/*-{_HEX * 8}"}
    return (folder for pattern in named for folder in matching(pattern) if folder.is_dir())


def _points_at_a_snapshot(path: Path) -> bool:
    return path.is_symlink() and os.readlink(path).startswith(".snapshot-")


def _is_our_config(file: Path) -> bool:
    """Return whether a TOML file is ours. Outside `.aisquare`, it must hold only our settings."""
    if paths.home().name == ".aisquare":
        return True
    with suppress(AisquareError, ValueError, RecursionError):
        known = {key.partition(".")[0] for key in config.SETTINGS}
        return tomllib.loads(textfiles.read(file).text).keys() <= known
    return False
