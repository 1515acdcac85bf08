"""Finds the rules, warnings and earlier work that bear on a task."""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain, zip_longest
from typing import TYPE_CHECKING, Any, TypeVar

from memory.access.actors import Actor
from memory.core import frames, intake, limits, text, truncation
from memory.core.errors import AisquareError
from memory.embeddings import cache
from memory.playbook import related_work, serializers, tips
from memory.playbook.related_work import RelatedWork
from memory.playbook.tips import Tip
from memory.projects import traffic
from memory.projects.places import Place
from memory.projects.scope import Scope
from memory.search import terms
from memory.store import failures

if TYPE_CHECKING:
    from memory.embeddings.matrix import Matrix

Item = TypeVar("Item")

NOTHING = "No rule or past work bears on that."
REPORT = 'Afterwards: `aisquare outcome success|failure IDS --summary "…"`.'
QUERY_WORDS = 4
# Nearly every task has one of these, so they say nothing of its subject.
GENERIC_WORDS = frozenset(
    """add change create fix get implement make need new not now please set task try update use
    using want work write""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class AdviceOptions:
    """What advice is asked for, and how much of it."""

    # The most items in each list.
    limit: int = 10
    min_score: float = 0.0
    history: bool = True
    candidates: bool = False
    # In tokens.
    budget: int = 1_500
    history_kinds: tuple[str, ...] = related_work.KINDS


# A session's diary is long, so some diary shares a word with any task. The sessions
# that do bear on the work arrive as precedents.
CLAIM_OPTIONS = AdviceOptions(limit=3, budget=500, history_kinds=related_work.REPORTS)


@dataclass
class Advice:
    """The rules, warnings and earlier work that were found for a task."""

    rules: list[Tip] = field(default_factory=list)
    anti_patterns: list[Tip] = field(default_factory=list)
    history: list[RelatedWork] = field(default_factory=list)
    suggested_queries: list[str] = field(default_factory=list)
    degraded: list[str] = field(default_factory=list)
    # How many did not fit the budget.
    left_out: int = 0

    def as_json(self) -> serializers.AdviceOut:
        return {
            "rules": [serializers.tip(tip) for tip in self.rules],
            "anti_patterns": [serializers.tip(tip) for tip in self.anti_patterns],
            "history": [serializers.related_work(one) for one in self.history],
            "suggested_queries": self.suggested_queries,
            "degraded": self.degraded or None,
            "left_out": self.left_out,
        }

    def lines(self) -> list[str]:
        """Return the lines for a model, if any, with stored text quoted and attributed."""
        lists = {
            "Rules:": [tip.line for tip in self.rules],
            "Anti-patterns:": [tip.line for tip in self.anti_patterns],
            "Earlier work:": [precedent.line for precedent in self.history],
        }
        lines = [line for heading, rows in lists.items() if rows for line in (heading, *rows)]
        footer = [REPORT] if self.rules else []
        return [f"Advice. {frames.WHOSE_WORD}", *lines, *footer] if lines else []

    @property
    def output(self) -> str:
        lines = self.lines()
        if self.left_out:
            lines.append(f"Left out: {self.left_out}. Raise the budget.")
        elif not lines:
            lines.append(NOTHING)
        lines += [f"More: {query}" for query in self.suggested_queries]
        return frames.frame(frames.MEMORY_TAG, lines)

    @property
    def size(self) -> int:
        """Count the bytes of the text or the JSON, whichever is longer, with its last newline."""
        return max(len(json.dumps(self.as_json())), text.size(self.output)) + 1


def advise(actor: Actor, place: Place, task: str, options: AdviceOptions) -> Advice:
    """Return the advice for a task. It changes no rule, and counts as an agent's lookup.

    If one search fails, it is named in `degraded` and the rest is still given.
    """
    task = intake.prose(task[: limits.QUERY_CHARS], "task", required=True)
    subject, degraded = _subject(task), []
    try:
        matrix = cache.loaded()
    except AisquareError as problem:
        matrix, degraded = None, [f"Searched by keywords alone. {problem.message}"]
    found = _gather(actor, place, subject, options, matrix)
    try:
        if options.history:
            said = related_work.in_sessions(actor, place.project, subject, options.limit)
            # Their scores are on different scales.
            found.history = _interleave(found.history, said)[: options.limit]
    except failures.STORE_ERRORS as problem:
        degraded.append(f"Past sessions were not searched. {failures.explain(problem).message}")
    found.suggested_queries = list(_queries(subject, found.rules))
    found.degraded += degraded
    kept = _fit_to_budget(found, options.budget)
    given = [tip.entry for tip in (*kept.rules, *kept.anti_patterns)]
    traffic.record_lookup(Scope(actor, place), "advice", given)
    return kept


def for_claim(actor: Actor, place: Place, words: str, task_uid: str) -> Advice:
    """Return brief advice for a task that is being claimed.

    It searches only entries, and only by keywords, so that the claim does not have to wait.
    """
    found = _gather(actor, place, _subject(words), CLAIM_OPTIONS, None)
    # What was said about the task itself is handed over with it.
    found.history = [one for one in found.history if one.task_uid != task_uid][:2]
    return _fit_to_budget(found, CLAIM_OPTIONS.budget)


def _subject(task: str) -> str:
    words = task[: limits.QUERY_CHARS].split()
    return " ".join([word for word in words if word.lower() not in GENERIC_WORDS] or words)


def _gather(
    actor: Actor, place: Place, subject: str, options: AdviceOptions, matrix: "Matrix | None"
) -> Advice:
    relevant = tips.on(actor, place, subject, options.limit, matrix, candidates=options.candidates)
    strong = [tip for tip in relevant if tip.score >= options.min_score]
    found = Advice(
        rules=[tip for tip in strong if not tip.entry.is_warning][: options.limit],
        anti_patterns=[tip for tip in strong if tip.entry.is_warning][: options.limit],
    )
    if options.history:
        found.history = related_work.of(
            actor, place.project, subject, options.limit, matrix, options.history_kinds
        )
    return found


def _queries(subject: str, rules: list[Tip]) -> Iterator[str]:
    words = [word for word in subject.split() if set(terms.words(word)) - terms.STOP_WORDS]
    longest = sorted(words, key=len, reverse=True)[:QUERY_WORDS]
    if topic := " ".join(dict.fromkeys(w.strip("-.,:;?!") for w in words if w in longest)):
        quoted = shlex.quote(frames.inline(topic, 120))
        yield f"aisquare recall {quoted}"
        yield f"aisquare recall {quoted} --kind decision"
    if category := next((tip.category for tip in rules if tip.category), ""):
        yield f"aisquare rule list --category {shlex.quote(frames.inline(category))}"


def _fit_to_budget(found: Advice, budget: int) -> Advice:
    """Keep what fits in `budget` tokens: rules and warnings in turn, then history."""
    kept, room = Advice(degraded=found.degraded), budget * text.BYTES_PER_TOKEN
    rules = [(kept.rules, tip) for tip in found.rules]
    warnings = [(kept.anti_patterns, tip) for tip in found.anti_patterns]
    candidates: list[tuple[list[Any], object]] = [*_interleave(rules, warnings)]
    candidates += [(kept.history, precedent) for precedent in found.history]
    kept.left_out = len(candidates)
    for into, item in candidates:
        kept.left_out -= 1
        if not _append_if_fits(kept, into, item, room):
            kept.left_out += 1
    for query in found.suggested_queries:
        _append_if_fits(kept, kept.suggested_queries, query, room)
    for partly in (False, True):
        for items in (kept.rules, kept.anti_patterns, kept.history):
            _widen(kept, items, room, partly=partly)
    return kept


def _widen(advice: Advice, items: list[Any], room: int, *, partly: bool) -> None:
    """Restore shortened items in full where `room` bytes allow, or with `partly`, lengthen them."""
    for index, item in enumerate(items):
        more = room - advice.size if truncation.MARK in item.line else 0
        while more > 0:
            items[index] = wider = replace(item, room=item.room + more)
            if advice.size <= room and (partly or truncation.MARK not in wider.line):
                break
            # As JSON, a text may take several times its own size.
            items[index], more = item, more // 2 * partly


def _interleave(these: list[Item], those: list[Item]) -> list[Item]:
    return [item for item in chain(*zip_longest(these, those)) if item is not None]


def _append_if_fits(advice: Advice, into: list[Any], item: object, room: int) -> bool:
    into.append(item)
    if not (fits := advice.size <= room):
        into.pop()
    return fits
