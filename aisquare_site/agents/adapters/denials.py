"""Lists the files that clients' settings hide from their models, as lines of an ignore file."""

from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from aisquare_site.agents.adapters import connections, registry
from aisquare_site.agents.adapters.base import Agent
from aisquare_site.agents.adapters.clients.opencode import OpencodeAgent
from aisquare_site.agents.adapters.editors.jsonfile import JsonFile
from aisquare_site.agents.adapters.payloads import items
from memory.core import caller, git, textfiles
from memory.core.errors import AisquareError

# Where an administrator's settings for Claude Code are, on Linux, macOS and Windows.
MANAGED = (
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
    "C:/Program Files/ClaudeCode",
)
# A rule against the whole checkout means that the client is not used there.
EVERYTHING = ("", "*", "**", "**/*")


def denied_in(top: Path) -> Iterator[list[str]]:
    """Yield one list for each client, so that one's exceptions cannot undo another's rules."""
    yield [line for line in _of_claude_code(top) if line.strip("/") not in EVERYTHING]
    for agent in registry.AGENTS.values():
        if isinstance(agent, OpencodeAgent):
            yield [line for line in _of_opencode(agent, top) if line.strip("!/") not in EVERYTHING]


def claude_settings(top: Path) -> list[tuple[Path, Path]]:
    """Return Claude Code's settings files for a checkout, each with the folder that `/` means."""
    repository = git.find(top)
    # A worktree shares the local settings of the main checkout.
    checkouts = {top, repository.common_dir.parent} if repository else {top}
    names = ("settings.json", "settings.local.json")
    files = [(checkout / ".claude" / name, top) for checkout in checkouts for name in names]
    files += [(folder / names[0], folder) for folder in _user_folders(registry.get("claude-code"))]
    return files + [(Path(folder, "managed-settings.json"), top) for folder in MANAGED]


def _of_claude_code(top: Path) -> Iterator[str]:
    """Yield Claude Code's Read rules. `ask` counts as `deny`, since a snapshot cannot ask."""
    for file, anchor in claude_settings(top):
        for verdict in ("deny", "ask"):
            for rule in items(_setting(file, "permissions", verdict)):
                if isinstance(rule, str) and rule.startswith("Read(") and rule.endswith(")"):
                    yield _claude_line(rule[5:-1].strip(), anchor, top)


def _claude_line(pattern: str, anchor: Path, top: Path) -> str:
    """Convert a pattern, in which `//` is the root, `/` the settings' folder, `./` the checkout."""
    if pattern.startswith(("//", "~/")):
        return _from_top(pattern.removeprefix("/"), top)
    if pattern.startswith("/"):
        return pattern if anchor == top else _from_top(f"{anchor.as_posix()}{pattern}", top)
    return pattern[1:] if pattern.startswith("./") else f"**/{pattern.removeprefix('**/')}"


def _of_opencode(agent: OpencodeAgent, top: Path) -> Iterator[str]:
    """Yield opencode's rules. The last match decides, and `*` crosses folders."""
    for folder in (*_user_folders(agent), top, top / agent.project_folder_name):
        for name in agent.settings_names:
            rules = _setting(folder / name, "permission", "read")
            for pattern, verdict in rules.items() if isinstance(rules, dict) else ():
                is_absolute = pattern.startswith(("/", "~/")) or Path(pattern).is_absolute()
                line = _from_top(pattern, top) if is_absolute else pattern.removeprefix("./")
                yield ("!" if verdict == "allow" else "") + _crossing(line)


def _crossing(line: str) -> str:
    line = line.replace("**/", "*/").replace("**", "*")
    return (f"*{line}" if line.startswith("*/") else line).replace("/*", "/**/*")


def _from_top(pattern: str, top: Path) -> str:
    """Return an absolute pattern relative to `top`, or "" if it matches nothing below that."""
    if pattern.startswith("~/"):
        pattern = caller.current().user_home().resolve().as_posix() + pattern[1:]
    parts = pattern.strip("/").split("/")
    # A pattern spells the drive as `C:` or as `/c`.
    if top.drive and parts[0].lower().removesuffix(":") == top.drive[0].lower():
        parts.pop(0)
    for folder in top.parts[1:]:
        if parts[:1] == ["**"]:
            break
        if not parts or not fnmatchcase(folder, parts.pop(0)):
            return ""
    return "/" + "/".join(parts)


def _user_folders(agent: Agent) -> list[Path]:
    """Return the agent's usual folder and the connected ones.

    The worker does not inherit the variables that move the folder.
    """
    targets = (agent.target(), *connections.recorded(agent))
    return list(dict.fromkeys(target.folder for target in targets))


def _setting(file: Path, *keys: str) -> Any:
    # The client cannot use a broken file either.
    with suppress(AisquareError, OSError):
        if file.is_file():
            # It does obey one with bytes that are not UTF-8.
            readable = textfiles.read_lossy(file).encode()
            return JsonFile(file, readable, comments=True).lookup(keys)
    return None
