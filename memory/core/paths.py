"""Where things live under the home."""

from pathlib import Path

from memory.core import caller


def home() -> Path:
    who = caller.current()
    named = who.env.get("AISQUARE_HOME")
    return who.path(named) if named else who.user_home() / ".aisquare"


def database() -> Path:
    return home() / "aisquare.sqlite3"


def backups() -> Path:
    return home() / "backups"


def restoring() -> Path:
    return home() / "restoring"


def deferred() -> Path:
    return home() / "deferred"


def predecessor_database() -> Path:
    return home() / "context.db"


def private_folder(path: Path) -> Path:
    """Create a folder at or below the home, closed to other users at every level."""
    if not path.is_dir():
        if path != home():
            private_folder(path.parent)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
