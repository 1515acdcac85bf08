"""Ranks files by how much other files use the names that they define.

Imports are not resolved, so the same guesses serve every language.
"""

import json
import math
import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache

from snapshots.files.cache import FileCache, symbols_from
from snapshots.symbols import Symbol
from snapshots.symbols.languages import MARKDOWN

FAMILIES = {"typescript": "javascript", "tsx": "javascript", "cpp": "c", "kotlin": "java"}
# In these languages a file must import a neighbour to use it.
NEEDS_IMPORTS = {"python", "javascript", "rust"}
STANDS_FOR_FOLDER = {"__init__", "index", "mod", "lib"}
UNREFERRED_KINDS = {"heading", "extension", "module"}
# A name that more files define says nothing of which is meant.
MAX_DEFINERS = 20
ROUNDS = 3
TESTS = re.compile(
    r"(?:^|/)(?:tests|__tests__|specs?|testdata|fixtures|e2e|benchmarks?|src/test)/"
    r"|(?:^|/)(?:test_|conftest|tests\.py)|[._-](?:test|spec)\.\w+$|[a-z]Tests?\.\w+$"
)
PERIPHERAL = re.compile(
    r"(?:^|/)(?:locales?|vendor|third_party|examples?|samples?|deprecated|legacy)/"
    r"|(?:^|/)(?:migrations|migrate)/V?\d|(?i:changelog|licen[sc]e)[^/]*$"
)
ENTRY_POINTS = {"main", "__main__", "app", "cli", "server", "urls", "routes", "router", "Program"}


@dataclass(eq=False)
class RankedFile:
    """A file with its symbols, the references to each (`votes`), and the files it `uses`."""

    path: str
    language: str
    symbols: list[Symbol]
    votes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    uses: dict["RankedFile", float] = field(default_factory=dict)
    importance: float = 0.0  # from 0 to 1

    def __post_init__(self) -> None:
        *self.folders, name = self.path.split("/")
        self.stem = name.partition(".")[0]
        self.family = FAMILIES.get(self.language, self.language)
        self.is_test = bool(TESTS.search(self.path))
        self.path_weight = 0.15 if PERIPHERAL.search(self.path) else 0.25 if self.is_test else 1.0
        named = [*self.folders, self.stem]
        if self.stem in STANDS_FOR_FOLDER or self.language == "go":
            named.pop()
        # What a user of this file would write: its module, or the package around that.
        self.package, self.module = ["", "", *(part.rpartition("-")[2] for part in named)][-2:]


def ranked(files: FileCache) -> list[RankedFile]:
    """Return every cached file, with its references counted and its importance set."""
    found = [
        RankedFile(path, language, symbols_from(symbols))
        for path, language, symbols in files.rows("path, language, symbols")
    ]
    # For each name the files that define it, and whether only as a member of a type.
    definers: defaultdict[str, dict[RankedFile, bool]] = defaultdict(dict)
    for file in found:
        for symbol in sorted(file.symbols, key=lambda symbol: -symbol.depth):
            if symbol.kind not in UNREFERRED_KINDS and _distinctness(symbol.name):
                definers[symbol.name][file] = symbol.kind in ("method", "field")
    usable = {name: where for name, where in definers.items() if len(where) <= MAX_DEFINERS}
    for file, (words,) in zip(found, files.rows("words"), strict=True):
        if file.language:
            _count_votes(file, json.loads(words), usable)
    _set_importance(found)
    return found


@cache
def _distinctness(name: str) -> float:
    """Return how likely it is that this word in another file means this name."""
    if len(name) < 3 or name.startswith("__"):
        return 0.0
    if name.startswith("_"):
        return 0.2
    if "_" in name or re.search("[a-z][A-Z]|[A-Z]{2}[a-z]", name):
        return 1.0
    return 0.3 if name.islower() else 0.7


def _count_votes(
    user: RankedFile, words: dict[str, int], definers: dict[str, dict[RankedFile, bool]]
) -> None:
    """Credit each name that `user` mentions to the files that probably define it."""
    used: defaultdict[RankedFile, float] = defaultdict(float)
    for name in words:
        if not (where := definers.get(name)) or user in where:
            continue
        distinct = _distinctness(name)
        likely = {file: _closeness(user, words, file, distinct) for file in where}
        total = max(sum(likely.values()), 1)
        for file, closeness in likely.items():
            if vote := distinct * closeness / total * (0.3 if where[file] else 1):
                file.votes[name] += vote * user.path_weight
                used[file] += vote
    # However much one file uses of another, it is one user.
    user.uses = {file: math.tanh(votes) for file, votes in used.items() if votes >= 0.2}


def _closeness(
    user: RankedFile, words: Collection[str], definer: RankedFile, distinct: float
) -> float:
    """Return how likely it is that `user` means the definition in `definer`."""
    if user.language == MARKDOWN:
        return 0.3 if distinct == 1 else 0.0
    if user.family != definer.family or (definer.is_test and not user.is_test):
        return 0.0
    is_neighbour = user.folders == definer.folders
    if definer.module in words:
        return 1.0 if is_neighbour or definer.package in words or distinct > 0.5 else 0.3
    if is_neighbour and user.family not in NEEDS_IMPORTS:
        return 1.0
    return (0.7 if definer.package in words else 0.15) * distinct**2


def _set_importance(files: list[RankedFile]) -> None:
    """Set each file's importance.

    Being used counts most, especially by important files. Using many other files counts too.
    """
    for _ in range(ROUNDS):
        used: defaultdict[RankedFile, dict[str, float]] = defaultdict(lambda: defaultdict(float))
        for user in files:
            folder = "/".join(user.folders)
            for file, strength in user.uses.items():
                used[file][folder] += strength * user.path_weight * (0.3 + user.importance)
        for file in files:
            substance = min(math.log1p(len(file.symbols)) / 4, 1)
            # Users all over the project say more than as many in one folder.
            reach = sum(map(math.log1p, used[file].values()))
            worth = 1.3 * math.log1p(reach) + 0.5 * math.log1p(sum(file.uses.values()))
            worth += 0.8 * (file.stem in ENTRY_POINTS and bool(file.language))
            file.importance = file.path_weight * (worth + 0.2) * (1 + substance)
        best = max((file.importance for file in files), default=0)
        for file in files:
            file.importance /= best
    for file in files:
        if file.language == MARKDOWN and file.stem.upper() in ("README", "ARCHITECTURE"):
            file.importance = max(
                file.importance, file.path_weight * 0.8 / (1 + len(file.folders) / 3)
            )
