"""Applies ignore files the way git applies `.gitignore`."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from warnings import catch_warnings

from memory.core import limits, textfiles
from memory.signals import ask
from snapshots.signals import denied_files_requested

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OURS, GITS = ".aisquareignore", ".gitignore"
CLIENTS = (".geminiignore", ".cursorignore", ".aiderignore", ".aiexclude", ".kilocodeignore")
# How pathspec spells `*`, `/**` and a leading `**/`.
_STAR, _ANY_FOLDERS, _ANY_START = "[^/]*", "(?:/.+)?", "^(?:.+/)?"
# Git knows these, and pathspec does not.
_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "upper": "A-Z", "lower": "a-z"}
_NAMED_CLASS = re.compile(rf"\[:({'|'.join(_CLASSES)}):\]")

Layers = list[tuple[str, "GitIgnoreSpec"]]


class IgnoreRules:
    """The ignore files of one name in every folder. The nearest that matches decides."""

    def __init__(self, top: Path, name: str, fallback: Path | None = None) -> None:
        self.top, self.name = top, name
        outermost = _layer("", fallback) if fallback else []
        # For each folder the rules in force, or None if it is ignored itself.
        self.folders: dict[str, Layers | None] = {"": _layer("", top / name) + outermost}

    def ignore(self, path: str) -> bool:
        """Return whether a path is ignored. A folder's path ends with a slash.

        As in git, nothing below an ignored folder can be included again.
        """
        layers = self._in_force(_above(path))
        return layers is None or _decide(layers, path)

    def _in_force(self, folder: str) -> Layers | None:
        unknown = []
        while folder not in self.folders:
            unknown.append(folder)
            folder = _above(folder)
        layers = self.folders[folder]
        for inner in reversed(unknown):
            if layers is None or _decide(layers, inner):
                layers = None
            else:
                layers = _layer(inner, f"{self.top}/{inner}{self.name}") + layers
            self.folders[inner] = layers
        return layers


class ClientIgnoreRules:
    """What the user hides from any coding agent, in its ignore file or its settings."""

    def __init__(self, top: Path) -> None:
        denied = ask(denied_files_requested, top=top)
        layers = [*(_layer("", top / name) for name in CLIENTS), *map(_layer_of, denied)]
        self.clients = list(filter(None, layers))

    def ignore(self, path: str) -> bool:
        return any(_decide(layers, path) for layers in self.clients)


def _above(path: str) -> str:
    return path[: path.rfind("/", 0, -1) + 1]


def _decide(layers: Layers, path: str) -> bool:
    for folder, spec in layers:
        if (ignored := spec.check_file(path[len(folder) :]).include) is not None:
            return ignored
    return False


def _layer(folder: str, file: str | Path) -> Layers:
    """Read one ignore file. An unreadable one raises, or what it hides would be packed."""
    if not os.path.isfile(file):
        return []
    return _layer_of(textfiles.read(Path(file), limits.CONFIG_BYTES).text.split("\n"), folder)


def _layer_of(lines: list[str], folder: str = "") -> Layers:
    if not lines:
        return []
    from pathspec import GitIgnoreSpec

    patterns = [pattern for line in lines for pattern in _patterns(line)]
    return [(folder, GitIgnoreSpec(patterns, backend="simple"))]


def _patterns(line: str) -> list[Any]:
    from pathspec import GitIgnoreSpec

    line = _NAMED_CLASS.sub(lambda named: _CLASSES[named[1]], _inside_only(line))
    # Git skips an invalid pattern, and accepts `[[`, about which Python warns.
    with suppress(ValueError, re.error), catch_warnings(action="ignore", category=FutureWarning):
        found: list[Any] = [*GitIgnoreSpec.from_lines([line], backend="simple").patterns]
        for pattern in found:
            if pattern.regex and line.count("*") > 1:
                pattern.regex = _without_backtracking(pattern.regex.pattern)
        return found
    return []


def _without_backtracking(source: str) -> re.Pattern[str]:
    """Compile pathspec's pattern so that it cannot backtrack for long.

    pathspec tries every way to share a name among the stars, so `*a*a*a*a*a*a*b` takes hours. But
    the text between two stars, or two `**`, can always be matched at its first place.
    """
    first, *later = map(_stars_settled, source.split(_ANY_FOLDERS))
    if not later:
        return re.compile(first)
    first = first.replace(_ANY_START, "^(?:.+?/)??")
    settled = [first, *(f"(?:/.+?)??{block}" for block in later[:-1])]
    return re.compile("".join(f"(?>{one}(?=/))" for one in settled) + _ANY_FOLDERS + later[-1])


def _stars_settled(block: str) -> str:
    first, *later = block.split(_STAR)
    between = "".join(f"(?>{_STAR}?{part})" for part in later[:-1])
    return first + between + _STAR + later[-1] if later else first


def _inside_only(line: str) -> str:
    """Make `build/**` match only the folder's contents, as in git, so a later `!` works."""
    return f"{line.rstrip()}/*" if line.rstrip().endswith("/**") else line
