"""Builds a map of the code: the files and signatures that matter most, within a token budget."""

import heapq
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from memory.core import frames, limits, text
from memory.core.errors import AisquareError
from memory.projects import places
from memory.projects.scope import Scope
from memory.signals import ask
from snapshots.files import scanner
from snapshots.files.cache import FileCache
from snapshots.lookup import outline_line
from snapshots.ranking import references, relevance
from snapshots.ranking.references import RankedFile
from snapshots.signals import held_tasks_requested

# Signatures and paths are denser than most text, and a budget should hold with any tokenizer.
BYTES_PER_TOKEN = 3.3
# How much of a claimed task's detail is used to rank the map.
DETAIL_CHARS = 400
FOLDERS_SHARE = 0.1
FILES_READ_IN_FULL = 25
SIGNATURE_BYTES = 150
# How fast a file's further definitions lose worth against the first of the next file.
DECAY = 0.9
CROWDING = 0.08
KIND_WEIGHTS = {"field": 0.35, "variable": 0.6, "constant": 0.6, "macro": 0.8, "method": 0.85}


@dataclass
class RankedMap:
    """A map: its opening lines, and the chosen files with the indexes of their symbols."""

    task: str
    budget: int
    file_count: int
    opening: list[str] = field(default_factory=list)
    chosen: dict[RankedFile, set[int]] = field(default_factory=dict)

    @property
    def output(self) -> str:
        lines = list(self.opening)
        for file, positions in self.chosen.items():
            lines += [_path_line(file), *(_symbol_line(file, at) for at in sorted(positions))]
        return "\n".join([*lines, _closing(len(self.chosen), self.file_count)])


def draw_for(
    here: Scope, task: str | None, budget: int, progress: scanner.Progress = scanner.unseen
) -> RankedMap:
    """Return the map for `task`, which defaults to the task that the caller's session holds."""
    if task is None and (session_id := here.actor.session_id):
        held = ask(held_tasks_requested, session_id=session_id)
        task = next((f"{title} {detail[:DETAIL_CHARS]}" for title, detail in held), "")
    return draw(here.place, task or "", budget, progress)


def draw(
    place: places.Place,
    task: str = "",
    budget: int = limits.MAP_TOKENS,
    progress: scanner.Progress = scanner.unseen,
) -> RankedMap:
    """Return a map of at most `budget` tokens, ranked for `task` if there is one."""
    if not limits.MAP_MIN_TOKENS <= budget <= limits.MAP_MAX_TOKENS:
        message = f"Use a budget from {limits.MAP_MIN_TOKENS} to {limits.MAP_MAX_TOKENS:,} tokens."
        raise AisquareError("invalid_value", message, "budget")
    task = text.one_line(task[: limits.QUERY_CHARS])
    with scanner.current(place, progress) as stored:
        files = references.ranked(stored)
        task_words = relevance.TaskWords(task)
        relevant = relevance.of_files(task_words, files, stored) if task else {}
        scored = (
            _score_for_task(task_words, files, relevant, stored)
            if relevant
            else _score_by_importance(files)
        )
    result, room = RankedMap(task, budget, len(files)), int(budget * BYTES_PER_TOKEN)
    if relevant:
        result.opening = [f"For: {frames.inline(task, min(room // 10, 120))}"]
    else:
        result.opening = ["No file has the task's words."] if task else []
        result.opening += _folders(files, int(room * FOLDERS_SHARE))
    room -= sum(map(_cost, [*result.opening, _closing(len(files), len(files))]))
    result.chosen = _fill(scored, room)
    return result


# A file, its worth, and the worth of each of its definitions in their order.
_ScoredFile = tuple[RankedFile, float, list[float]]


def _score_by_importance(files: list[RankedFile]) -> list[_ScoredFile]:
    """Score files for a map with no task. Each file counts less the more its folder has."""
    scored, taken = [], Counter[tuple[str, ...]]()
    levels = zip(*(f.folders for f in files if f.uses and not f.is_test), strict=False)
    shared = sum(len(set(names)) == 1 for names in levels)
    for file in sorted(files, key=lambda file: -file.importance):
        folder = tuple(file.folders[: shared + 2])
        scored.append(
            (file, file.importance**1.5 / (1 + CROWDING * taken[folder]), _symbol_scores(file))
        )
        taken[folder] += 1
    return scored


def _score_for_task(
    task: relevance.TaskWords,
    files: list[RankedFile],
    relevant: dict[RankedFile, float],
    stored: FileCache,
) -> list[_ScoredFile]:
    """Score files and their definitions by how much they bear on the task."""
    closely = set(heapq.nlargest(FILES_READ_IN_FULL, relevant, key=relevant.__getitem__))
    scored = []
    for file in files:
        symbol_scores = _symbol_scores(file)
        if file in relevant and file.symbols:
            lines = stored.lines(file.path) if file in closely else []
            matches = relevance.of_symbols(task, file, lines)
            best = max(*matches, 0.3)
            symbol_scores = [
                (0.85 * match / best * KIND_WEIGHTS.get(symbol.kind, 1) ** 0.5) + 0.2 * used
                for symbol, match, used in zip(file.symbols, matches, symbol_scores, strict=True)
            ]
        scored.append((file, relevant.get(file, 0) ** 2 + 0.02 * file.importance, symbol_scores))
    return scored


def _symbol_scores(file: RankedFile) -> list[float]:
    """Score a file's definitions from 0 to 1, by references from other files and by size."""
    most = math.log1p(max(file.votes.values(), default=0)) or 1
    sharing = Counter(symbol.name for symbol in file.symbols)
    symbol_scores = []
    for symbol in file.symbols:
        used = math.log1p(file.votes.get(symbol.name, 0) / sharing[symbol.name]) / most
        size = min(math.log1p(symbol.end_line - symbol.line) / 6, 1)
        is_private = symbol.name.startswith(("_", "#")) or symbol.signature.startswith("private")
        worth = (0.1 + 0.55 * used + 0.35 * size) * KIND_WEIGHTS.get(symbol.kind, 1)
        if symbol.kind == "heading":
            worth = 0.6 if symbol.depth < 2 else 0.2
        symbol_scores.append(worth * (0.4 if is_private else 1))
    return symbol_scores


def _fill(scored: list[_ScoredFile], room: int) -> dict[RankedFile, set[int]]:
    """Choose the best definitions that fit, each with its file's name and what encloses it."""
    chosen: dict[RankedFile, set[int]] = {}
    for _, file, at in sorted(_candidates(scored), key=lambda candidate: -candidate[0]):
        new = set() if at is None else {*_with_enclosing(file, at)} - chosen.get(file, set())
        cost = sum(_cost(_symbol_line(file, n)) for n in new)
        cost += 0 if file in chosen else _cost(_path_line(file))
        if cost <= room:
            chosen.setdefault(file, set()).update(new)
            room -= cost
        elif room < 2 * SIGNATURE_BYTES and chosen:
            # What is still short enough would be chosen for its length, not its worth.
            break
    return chosen


def _candidates(scored: list[_ScoredFile]) -> Iterator[tuple[float, RankedFile, int | None]]:
    for file, worth, symbol_scores in scored:
        order = sorted(range(len(symbol_scores)), key=lambda at: -symbol_scores[at])
        for rank, at in enumerate(order):
            yield (
                worth * (symbol_scores[at] if rank else max(symbol_scores[at], 0.8)) * DECAY**rank,
                file,
                at,
            )
        yield worth * 0.79, file, None


def _with_enclosing(file: RankedFile, at: int) -> Iterator[int]:
    depth = file.symbols[at].depth + 1
    while depth:
        if file.symbols[at].depth < depth:
            depth = file.symbols[at].depth
            yield at
        at -= 1


def _folders(files: list[RankedFile], room: int) -> list[str]:
    """Return a line that names the most important folders, with their file counts."""
    counts, worth = Counter[str](), Counter[str]()
    for file in files:
        for depth in range(1, min(len(file.folders), 4) + 1):
            folder = "/".join(file.folders[:depth])
            counts[folder] += 1
            worth[folder] += round(1000 * file.importance**2 / depth**2)
    shown = []
    for folder in sorted(counts, key=lambda folder: ("/" in folder, -worth[folder])):
        label = f"{frames.inline(folder)}/ {counts[folder]}"
        if (room := room - text.size(label) - 2) < 0:
            break
        shown.append(label)
    return [f"Folders and their files: {', '.join(sorted(shown))}"] if len(shown) > 1 else []


def _path_line(file: RankedFile) -> str:
    return frames.inline(file.path, limits.PATH_CHARS)


def _symbol_line(file: RankedFile, at: int) -> str:
    return outline_line(file.symbols[at], SIGNATURE_BYTES)


def _closing(shown: int, total: int) -> str:
    return f"{shown:,} of {text.count(total, 'file')}, best first, with line numbers."


def _cost(line: str) -> int:
    return text.size(line) + 1
