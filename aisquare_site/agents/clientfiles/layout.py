"""Lists where each client looks for instructions in a checkout."""

import os
from collections.abc import Iterator
from dataclasses import dataclass

from memory.core import limits

AGENTS, CLAUDE, GEMINI = "AGENTS.md", "CLAUDE.md", "GEMINI.md"
CLAUDE_LOCAL, CURSORRULES = "CLAUDE.local.md", ".cursorrules"
COPILOT = ".github/copilot-instructions.md"
CURSOR_RULES = ".cursor/rules"
# Claude Code loads no file that is more imports away than this.
LOADED_DEPTH = 4
# Folders of rules, with the ending of the files that count there.
FOLDERS = {
    ".claude/rules": ".md",
    CURSOR_RULES: ".mdc",
    ".github/instructions": ".instructions.md",
    ".kilo/rules": ".md",
    ".agents/rules": ".md",
}


@dataclass(frozen=True)
class ClientLayout:
    """The instruction files that one client loads, and how it follows their imports."""

    names: tuple[str, ...]
    # Loaded only where none of `names` exists.
    otherwise: tuple[str, ...] = ()
    follows_imports: bool = False
    most_bytes: int = limits.INSTRUCTION_BYTES
    # Whether it imports only what lies in the folder in which it was started.
    imports_below_start: bool = False

    def files(self, top: str) -> list[str]:
        return existing(top, self.names) or existing(top, self.otherwise)


CLIENTS = {
    "claude-code": ClientLayout(
        (CLAUDE, f".claude/{CLAUDE}", CLAUDE_LOCAL, ".claude/rules"),
        (AGENTS,),
        True,
        imports_below_start=True,
    ),
    "codex": ClientLayout(("AGENTS.override.md",), (AGENTS,), most_bytes=32 << 10),
    "gemini": ClientLayout((GEMINI,), follows_imports=True),
    "opencode": ClientLayout((AGENTS,), (CLAUDE,)),
    "kilo": ClientLayout((AGENTS, ".kilo/rules")),
    "cursor": ClientLayout((AGENTS, CURSORRULES, CURSOR_RULES)),
    "copilot": ClientLayout((AGENTS, COPILOT, ".github/instructions")),
    "vscode": ClientLayout((AGENTS, COPILOT, ".github/instructions")),
    "antigravity": ClientLayout((AGENTS, ".agents/rules")),
}
EVERY_NAME = tuple(
    dict.fromkeys(name for one in CLIENTS.values() for name in (*one.names, *one.otherwise))
)


def existing(top: str, names: tuple[str, ...]) -> list[str]:
    """Return the files that exist under these names, with folders of rules expanded.

    They are strings because hooks call this, and building a Path costs more than a stat.
    """
    found = (file for name in names for file in _files_at(f"{top}/{name}", FOLDERS.get(name)))
    return [file for file in found if os.path.isfile(file)]


def _files_at(path: str, ending: str | None) -> Iterator[str]:
    if ending is None:
        yield path
        return
    for count, (folder, below, names) in enumerate(os.walk(path)):
        if count == limits.INSTRUCTION_FILES:
            return
        below.sort()
        yield from (f"{folder}/{name}" for name in sorted(names) if name.lower().endswith(ending))
