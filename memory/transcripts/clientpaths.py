"""Says where each client keeps its sessions. Hooks import this, and it opens no file."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

from memory.core import caller

# By agent, the variable that moves its whole folder.
FOLDER_VARIABLES = {
    "claude-code": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "cursor": "CURSOR_CONFIG_DIR",
    "copilot": "COPILOT_HOME",
}
OTHER_FOLDERS = ("GEMINI_CLI_HOME", "XDG_DATA_HOME")
_URI_DRIVE = re.compile(r"/[A-Za-z](?::|%3[Aa])(?![^/\\])")


def variables() -> list[tuple[str, str]]:
    """Return the caller's variables that move a client's sessions, with absolute paths."""
    who, names = caller.current(), (*FOLDER_VARIABLES.values(), *OTHER_FOLDERS)
    moved = [(name, str(who.path(who.env[name]))) for name in names if who.env.get(name)]
    named = [agent for agent in ("opencode", "kilo") if who.env.get(f"{agent.upper()}_DB")]
    return moved + [(f"{agent.upper()}_DB", str(database(agent))) for agent in named]


def claude_code() -> Path:
    return _folder("CLAUDE_CONFIG_DIR", ".claude") / "projects"


def claude_project(top: Path) -> Path:
    return claude_code() / re.sub(r"[^A-Za-z0-9]", "-", str(top))


def codex() -> Path:
    return _folder("CODEX_HOME", ".codex")


def gemini() -> Path:
    return _folder("GEMINI_CLI_HOME", "") / ".gemini"


def cursor() -> Path:
    return _folder("CURSOR_CONFIG_DIR", ".cursor") / "projects"


def copilot() -> Path:
    return _folder("COPILOT_HOME", ".copilot") / "session-state"


def vscode() -> list[Path]:
    """Return each folder in which VS Code may keep its user's data, on any system."""
    home = caller.current().user_home()
    bases = [_folder("XDG_CONFIG_HOME", ".config"), _folder("APPDATA", "AppData/Roaming")]
    bases.append(home / "Library/Application Support")
    editions = [base / name for base in bases for name in ("Code", "Code - Insiders")]
    return [folder / "User" for folder in (*editions, home / ".vscode-server/data")]


def database(agent: str) -> Path:
    """Return the path of opencode's or Kilo's database.

    Their variable may name a file by an absolute path, or relative to their data folder.
    """
    data = _folder("XDG_DATA_HOME", ".local/share") / agent
    return data / (caller.current().env.get(f"{agent.upper()}_DB") or f"{agent}.db")


def of_session(agent: str, session_id: str) -> Path | None:
    """Return a session's file, for the clients whose hooks may not name it."""
    if agent in ("opencode", "kilo"):
        return database(agent)
    return copilot() / Path(session_id).name / "events.jsonl" if agent == "copilot" else None


def native(named: str, system: str = os.name) -> str:
    """Return a path as this system writes it. Editors also send `file://` and `/c:/Users/…`."""
    if named.startswith("file:///"):
        named = unquote(named.removeprefix("file://"))
    if system != "nt" or not (drive := _URI_DRIVE.match(named)):
        return named
    rest = named[drive.end() :]
    return f"{named[1].upper()}:{(unquote(rest) if '%' in drive[0] else rest) or '/'}"


def _folder(variable: str, default: str) -> Path:
    who = caller.current()
    return who.path(named) if (named := who.env.get(variable)) else who.user_home() / default
