"""Names the files and folders in the aisquare home."""

from pathlib import Path

from memory.core import caller


def home() -> Path:
    """Return AISQUARE_HOME, or else `~/.aisquare`."""
    who = caller.current()
    named = who.env.get("AISQUARE_HOME")
    return who.path(named) if named else who.user_home() / ".aisquare"


def database() -> Path:
    return home() / "aisquare.sqlite3"


def backups() -> Path:
    return home() / "backups"


def restoring() -> Path:
    """Return the folder that exists while a backup is being restored."""
    return home() / "restoring"


def deferred() -> Path:
    """Return the folder for writes that hooks put off while the store was locked."""
    return home() / "deferred"


def predecessor_database() -> Path:
    """Return the path of aisquare-cli's database."""
    return home() / "context.db"


def private_folder(path: Path) -> Path:
    """Create a folder at or below the home, closed to other users at every level."""
    if not path.is_dir():
        if path != home():
            private_folder(path.parent)
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
    return path
