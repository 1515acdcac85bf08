"""Finds instruction files, and the part of a repository that each applies to."""

import re
from contextlib import suppress
from pathlib import Path

from aisquare_site.agents.adapters import registry
from aisquare_site.agents.clientfiles import layout
from memory.core import git, limits
from memory.core.errors import AisquareError
from snapshots.files import listing

INDEX = "MEMORY.md"
# A copy may have words before its name, or `.txt` after it.
_NAME = re.compile(
    r"(?:(?:^|[._-])(?:(?:claude|agents|gemini)(?:\.local|\.override)?|instructions)\.md"
    r"|\.mdc|\.cursorrules)(?:\.txt)?$",
    re.IGNORECASE,
)
_AT_TOP = {name.lower() for name in layout.EVERY_NAME if "/" not in name}


def is_instructions(file: Path) -> bool:
    return bool(_NAME.search(file.name) or base_of(file)) or is_auto_memory(file)


def is_auto_memory(file: Path) -> bool:
    return file.suffix == ".md" and (file.parent / INDEX).is_file() and _is_memory(file.parent)


def base_of(file: Path) -> Path | None:
    """Return the folder for which a client would load this file, or None."""
    path = file.as_posix()
    for folder, ending in layout.FOLDERS.items():
        if f"/{folder}/" in path and path.lower().endswith(ending):
            return Path(path.rpartition(f"/{folder}/")[0] or "/")
    for name in sorted(layout.EVERY_NAME, key=len, reverse=True):
        if path.endswith(f"/{name}"):
            return Path(path.removesuffix(f"/{name}") or "/")
    return None


def files_in(folder: Path) -> list[Path]:
    """Return a folder's instruction files.

    Those at its top come first, even if git ignores them.
    """
    if (folder / INDEX).is_file() and _is_memory(folder):
        return sorted(folder.glob("*.md"))
    found = [Path(file) for file in layout.existing(str(folder), layout.EVERY_NAME)]
    found += sorted(
        file for file in folder.iterdir() if file.name.lower() in _AT_TOP or base_of(file)
    )
    if repository := git.find(folder):
        with suppress(AisquareError):
            named = (name for name in listing.files_in(folder) if name.endswith(("md", "mdc")))
            found += filter(base_of, (folder / name for name in named))
        if repository.top == folder.resolve():
            found += sorted(auto_memory_of(repository).glob("*.md"))
    files = [file for file in dict.fromkeys(found) if file.is_file()]
    if len(files) > limits.INSTRUCTION_FILES:
        message = f"It has over {limits.INSTRUCTION_FILES} instruction files. Name a subfolder."
        raise AisquareError("invalid_file", message)
    return files


def auto_memory_of(repository: git.GitRepository) -> Path:
    slug = re.sub(r"[^A-Za-z0-9]", "-", str(repository.principal))
    return registry.get(registry.DEFAULT).config_dir() / "projects" / slug / "memory"


def personal_agent(file: Path) -> str:
    """Return the name of the agent that loads this file in every project, if any."""
    for agent in registry.AGENTS.values():
        if agent.instructions_name and (
            file == (folder := agent.config_dir()) / agent.instructions_name
            or file.is_relative_to(folder / "rules")
        ):
            return agent.name
    return ""


def _is_memory(folder: Path) -> bool:
    """Return whether a folder with a MEMORY.md is Claude Code's, and not a repository's top."""
    return not (folder / ".git").exists() and not (folder / "README.md").exists()
