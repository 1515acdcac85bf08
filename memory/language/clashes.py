"""Decides whether two texts contradict or repeat each other.

It prefers missing a conflict to reporting a false one.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache
from itertools import product, starmap
from typing import NamedTuple

from memory.language import choices, claims
from memory.language.choices import FAMILY, SAME
from memory.language.claims import USE, Demand, stem, stems

CONTRADICTS, OVERLAPS = "contradicts", "overlaps"
# Of the texts that share a stem, only the newest are compared.
MAX_HOLDERS = 40
MAX_PREFILTERED = 10
# The share of the longer text's stems that the shorter must have, to be a repeat.
REPEAT_SHARE = 0.66

_MEASURES = stems(
    """max maximum min minimum limit length width timeout port version spaces indent
    lines characters chars columns retries coverage seconds minutes hours days node python java
    postgres react django"""
)
# Many things are used "for tests" or "in Python", side by side.
_BROAD = stems(
    """test unit code new file function python typescript javascript rust go java
    frontend backend api script ci production doc component service module name"""
)
# Ways of giving a limit, which differ from one wording to the next.
_BOUNDS = stems("max maximum limit length width keep set most characters chars columns long")
_PLACING = stems("store keep save host deploy write answer reply respond")
_MAKING = stems("add write include create")


def between(one: str, other: str) -> str | None:
    """Return CONTRADICTS, OVERLAPS or None. A quick test spares most pairs the full comparison."""
    return compared(one, other) if _may_clash(_outline(one), _outline(other)) else None


def compared(one: str, other: str) -> str | None:
    """Compare two texts clause by clause, which is slow. The result is that of `between`."""
    first, second = claims.of(one), claims.of(other)
    fewer, more = sorted([_signed_stems(one), _signed_stems(other)], key=len)
    if fewer != more and any(
        _contradict(a, b) and b not in first and a not in second for a, b in product(first, second)
    ):
        return CONTRADICTS
    if any(_fill_one_role(a, b) and a not in second for a, b in product(first, second)):
        return OVERLAPS
    if not fewer or not fewer <= more or any(word.isdigit() for _, word in more - fewer):
        return None
    # "Use pnpm" is said again by "use pnpm, not npm".
    adds_a_ban = not any(is_ban for is_ban, _ in fewer) and all(
        is_ban for is_ban, _ in more - fewer
    )
    return OVERLAPS if adds_a_ban or len(fewer) >= REPEAT_SHARE * len(more) else None


def worth_reading(texts: Sequence[str]) -> Callable[[str], bool]:
    """Return a quick test for whether a text might clash with one of `texts`.

    Most texts fail it, and are then never parsed.
    """
    if len(texts) > MAX_PREFILTERED:
        return lambda other: True
    topics = {word for text in texts for topic in _topics(text) for word in topic.split()}
    starts = [*map(stem, topics), *SAME]
    return lambda other: not other.isascii() or any(map(other.lower().__contains__, starts))


class ClashIndex:
    """Indexes texts by their stems, so that a new text is compared with only a few."""

    def __init__(self) -> None:
        self._texts: dict[int, str] = {}
        self._holders: defaultdict[str, list[int]] = defaultdict(list)

    def add(self, key: int, text: str) -> None:
        self._texts[key] = text
        for topic in _topics(text):
            self._holders[topic].append(key)

    def clashes(self, text: str) -> Iterator[tuple[int, str]]:
        """Yield the key and the kind of each clash with `text`, newest first.

        Rare stems say most about a text's subject, so they are looked up first.
        """
        near: set[int] = set()
        held = (self._holders.get(topic, []) for topic in sorted(_topics(text)))
        for holders in sorted(held, key=len):
            near.update(holders[len(near) - MAX_HOLDERS :])
            if len(near) >= MAX_HOLDERS:
                break
        for key in sorted(near, reverse=True):
            if kind := between(text, self._texts[key]):
                yield key, kind


class _Outline(NamedTuple):
    signed: frozenset[tuple[bool, str]]
    marks: set[Hashable]
    # For a claim of this text to clash with another's, that text must have one of these marks.
    cues: set[Hashable]


@lru_cache(maxsize=8192)
def _outline(text: str) -> _Outline:
    """Summarise a text for the quick test. Each kind of clash below needs a mark and a cue here."""
    marks, cues = set[Hashable](), set[Hashable]()
    for claim in claims.of(text):
        if not claim.forbids:
            cues |= (features := set(_features(claim)))
            marks |= features | claim.means | {claim.core | {claim.verb}, frozenset([claim.verb])}
            marks.add(_action_mark(claim))
        elif claim.verb == USE and claim.core:
            cues |= {min(claim.core), claim.core}
        else:
            cues.add(_action_mark(claim))
    return _Outline(_signed_stems(text), marks, cues)


def _action_mark(claim: Demand) -> Hashable:
    return "action", "add" if claim.verb in _MAKING else claim.verb


def _features(request: Demand) -> Iterator[Hashable]:
    """Yield features of a request. Two requests can clash only if they share one."""
    for word in request.core & choices.NAMES:
        yield "choice", FAMILY.get(SAME.get(word, word))
    if request.verb in _PLACING:
        yield "place", request.verb, request.core
    if digits := set(filter(str.isdigit, request.stems)):
        yield "measure", request.stems - _BOUNDS - digits
    if 0 < len(request.means) <= 2:
        yield "role", request.verb, request.setting, request.core - request.means


def _may_clash(a: _Outline, b: _Outline) -> bool:
    is_apart = a.cues.isdisjoint(b.marks) and b.cues.isdisjoint(a.marks)
    return not is_apart or a.signed <= b.signed or b.signed <= a.signed


@lru_cache(maxsize=8192)
def _signed_stems(text: str) -> frozenset[tuple[bool, str]]:
    """Return the text's stems, each with whether it is forbidden."""
    found = claims.of(text)
    return frozenset((c.forbids != c.has_exception, word) for c in found for word in c.stems)


@lru_cache(maxsize=8192)
def _topics(text: str) -> frozenset[str]:
    return frozenset(FAMILY.get(SAME.get(word, word), word) for _, word in _signed_stems(text))


def _contradict(a: Demand, b: Demand) -> bool:
    if a.has_exception or b.has_exception:
        return False
    if a.forbids != b.forbids:
        return _forbids(a, b) if a.forbids else _forbids(b, a)
    if a.forbids:
        return False
    is_same_action = a.verb == b.verb or USE in (a.verb, b.verb)
    return _measure_differently(a, b) or (
        is_same_action and (_choose_differently(a, b) or _place_differently(a, b))
    )


def _forbids(ban: Demand, request: Demand) -> bool:
    if ban.core and ban.core.isdisjoint(request.stems):
        return False
    is_covered = ban.setting <= request.setting | request.core
    if ban.verb == USE and ban.core:
        is_wanted = ban.core <= request.means or ban.core in (
            request.core | {request.verb},
            {request.verb},
        )
        return is_wanted and (is_covered or (ban.core == request.core and not request.setting))
    is_same_action = ban.verb == request.verb != USE or {ban.verb, request.verb} <= _MAKING
    return is_same_action and ban.core <= request.core and is_covered


def _choose_differently(a: Demand, b: Demand) -> bool:
    if a.core.isdisjoint(choices.NAMES) or b.core.isdisjoint(choices.NAMES):
        return False
    ours, theirs = ({SAME.get(word, word) for word in c.core} for c in (a, b))
    for one, other in product(ours - theirs, theirs - ours):
        if one in FAMILY and FAMILY[one] == FAMILY.get(other):
            rests = [c.stems - {one, other, *SAME} - choices.ROLES for c in (a, b)]
            fewer, more = sorted(rests, key=len)
            # "Use tabs" and "use spaces in YAML" are a rule and its exception.
            if fewer <= more and (fewer or not (a.setting | b.setting) - choices.ROLES):
                return True
            return all(word.isdigit() for word in fewer ^ more)
    return False


def _place_differently(a: Demand, b: Demand) -> bool:
    """Return whether both put one thing in rival places, as in "store sessions in Redis"."""
    if a.verb != b.verb or a.verb not in _PLACING or a.core != b.core:
        return False
    ours, theirs = ({SAME.get(word, word) for word in c.setting} for c in (a, b))
    if len(ours ^ theirs) > 3:
        return False
    return any(starmap(choices.are_rival_places, product(ours - theirs, theirs - ours)))


def _measure_differently(a: Demand, b: Demand) -> bool:
    ours, theirs = a.stems - _BOUNDS, b.stems - _BOUNDS
    differing = ours ^ theirs
    return (
        len(differing) == 2
        and len(ours) == len(theirs)
        and all(word.isdigit() for word in differing)
        and not _MEASURES.isdisjoint(a.stems | b.stems)
    )


def _fill_one_role(a: Demand, b: Demand) -> bool:
    """Return whether both name different means for one purpose.

    That is only an overlap: a person must say if "use JWT for auth" rules out cookies.
    """
    if a.forbids or b.forbids or a.verb != b.verb or a.setting != b.setting:
        return False
    action = a.core - a.means
    return (
        bool(a.setting - _BROAD if a.verb == USE else action)
        and action == b.core - b.means
        and 0 < len(a.means) <= 2
        and 0 < len(b.means) <= 2
        and a.means.isdisjoint(b.means)
    )
