"""Scores how much each file and definition has to do with a task."""

import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import partial
from itertools import pairwise

from memory.search import terms
from memory.search.stems import stem as stem_of
from snapshots.files import sources
from snapshots.files.cache import FileCache
from snapshots.ranking.references import RankedFile
from snapshots.symbols import Symbol
from snapshots.symbols.languages import MARKDOWN

# Words that say what to do, not where.
GENERIC = """add fix make change update implement support allow ensure bug issue new should need
    not no use using work works wrong properly correctly instead too very only just still""".split()  # noqa: SIM905
SPELLED_OUT = re.compile(r"[\w./-]{3,200}")
LOOKS_LIKE_CODE = re.compile(r"_|[a-z][A-Z]|[A-Z]{2}[a-z]|\w[./]\w")
IN_PATH, IN_NAMES, IN_ONE_NAME = 1.1, 0.7, 0.7
BEST_MATCHES = 6


class TaskWords:
    """A task's words as stems, each worth more the fewer files have it."""

    def __init__(self, text: str) -> None:
        self.stem = partial(stem_of, algorithm="english")
        words = terms.query_terms(text)
        words = [word for word in words if word not in GENERIC] or words
        self.worth = dict.fromkeys(map(self.stem, words), 1.0)
        # "query set" finds `queryset`.
        self.joined = {
            self.stem(first + second): (self.stem(first), self.stem(second))
            for first, second in pairwise(words)
        }
        self.long_stems = [stem for stem in self.worth if len(stem) > 5]
        starts = {stem[: max(len(stem) - 1, 3)] for stem in self.worth}
        self.may_match = re.compile("|".join(map(re.escape, starts)) or "$^").search
        self.known: dict[str, frozenset[str]] = {}
        written = [word.strip("./-") for word in SPELLED_OUT.findall(text)]
        self.spelled = {word for word in written if LOOKS_LIKE_CODE.search(word)}
        self.names = {part for word in self.spelled for part in (word, word.rpartition(".")[2])}
        self.is_about_tests = "test" in self.worth

    def stems_in(self, name: str) -> frozenset[str]:
        """Return the task's stems that occur in an identifier or a path."""
        if (found := self.known.get(name)) is None:
            may_match = not name.isascii() or self.may_match(name.lower())
            stems = set(map(self.stem, terms.words(name))) if may_match else set()
            stems.update(*(self.joined[stem] for stem in stems & self.joined.keys()))
            # "detect" finds `autodetector`.
            stems.update(stem for stem in self.long_stems if stems and stem in name.lower())
            found = self.known[name] = frozenset(stems & self.worth.keys())
        return found

    def counts_in(self, words: Mapping[str, int]) -> Counter[str]:
        counts = Counter[str]()
        for word, times in words.items():
            for stem in self.stems_in(word):
                counts[stem] += times
        return counts

    def share_in(self, name: str) -> float:
        """Return the total worth of the task's stems in a name."""
        return sum(self.worth[stem] for stem in self.stems_in(name))

    def spells(self, symbol: Symbol) -> bool:
        """Return whether the task names this symbol exactly."""
        return symbol.name in self.names or symbol.qualified in self.names


def of_files(
    task: TaskWords, files: list[RankedFile], stored: FileCache
) -> dict[RankedFile, float]:
    """Score from 0 to 1 the files that bear on the task, and those linked to them."""
    counted, lengths = {}, {}
    for file, (words,) in zip(files, stored.rows("words"), strict=True):
        words = json.loads(words)
        if (counts := task.counts_in(words)) or task.stems_in(file.path):
            counted[file], lengths[file] = counts, sum(words.values())
    if not counted:
        return {}
    _weigh_words(task, counted, sum(1 for file in files if file.language or file in counted))
    usual = sum(lengths.values()) / len(lengths) or 1
    definers = Counter(name for f in counted for name in {s.name for s in f.symbols} & task.names)
    scores = {
        file: _score(task, file, counts, lengths[file] / usual, definers)
        for file, counts in counted.items()
    }
    return _with_neighbours(_scaled(scores), files)


def of_symbols(task: TaskWords, file: RankedFile, lines: list[str]) -> list[float]:
    """Score a file's definitions from 0 to about 1. With `lines`, their bodies count too."""
    scores, everywhere = [], task.stems_in(file.path)
    # A word of the file's own name says little about which part of it is meant.
    worth = {stem: n * (0.4 if stem in everywhere else 1) for stem, n in task.worth.items()}
    for symbol, following in zip(file.symbols, [*file.symbols[1:], None], strict=False):
        # A class is scored only on the lines before its first member.
        end = min(symbol.end_line, following.line - 1) if following else symbol.end_line
        inside = task.counts_in(sources.words_in("\n".join(lines[symbol.line - 1 : end])))
        said = sum(worth[stem] * times / (times + 1) for stem, times in inside.items())
        named = sum(worth[stem] for stem in task.stems_in(symbol.name))
        scores.append(named + 0.8 * said + 0.6 * task.spells(symbol))
    return scores


def _weigh_words(task: TaskWords, counted: dict[RankedFile, Counter[str]], total: int) -> None:
    having = Counter(
        s for file, counts in counted.items() for s in {*counts, *task.stems_in(file.path)}
    )
    rarity = {stem: math.log(1 + (total - n + 0.5) / (n + 0.5)) for stem, n in having.items()}
    task.worth = {stem: rarity.get(stem, 0) / sum(rarity.values()) for stem in task.worth}


def _score(
    task: TaskWords, file: RankedFile, counts: Counter[str], length: float, definers: Counter[str]
) -> float:
    """Score a file by BM25, with extra for the task's words in its path and definitions."""
    damping = 2 * (0.5 + 0.5 * length)
    score = sum(task.worth[stem] * times / (times + damping) for stem, times in counts.items())
    score *= 1 + sum(task.worth[stem] for stem in counts)
    score += IN_PATH * (task.share_in(file.path) + task.share_in(file.module)) / 2
    named = task.counts_in(Counter(symbol.name for symbol in file.symbols))
    score += IN_NAMES * sum(task.worth[stem] * n / (n + 0.7) for stem, n in named.items())
    score += IN_ONE_NAME * max((task.share_in(s.qualified) for s in file.symbols), default=0)
    score += max((1 / definers[s.name] for s in file.symbols if s.name in definers), default=0)
    if any(f"/{file.path}".endswith(f"/{word}") for word in task.spelled):
        return score + 5
    path_weight = 1 if file.is_test and task.is_about_tests else file.path_weight**0.35
    kind = 0.75 if file.language == MARKDOWN else 1 if file.language else 0.7
    return score * path_weight * kind * (1 + 0.3 * file.importance)


def _with_neighbours(
    scores: dict[RankedFile, float], files: list[RankedFile]
) -> dict[RankedFile, float]:
    """Raise the files that use or are used by the best matches, as they may change too."""
    leaders = dict(sorted(scores.items(), key=lambda pair: -pair[1])[:BEST_MATCHES])
    near: defaultdict[RankedFile, float] = defaultdict(float)
    for user in files:
        for used, strength in user.uses.items():
            near[used] = max(near[used], leaders.get(user, 0) * strength)
            near[user] = max(near[user], leaders.get(used, 0) * strength * user.path_weight)
    tied = {
        file: scores.get(file, 0) * (1 + 0.15 * near[file]) + 0.12 * near[file] for file in files
    }
    return _scaled({file: score for file, score in tied.items() if score})


def _scaled(scores: dict[RankedFile, float]) -> dict[RankedFile, float]:
    best = max(scores.values(), default=0) or 1
    return {file: score / best for file, score in scores.items()}
