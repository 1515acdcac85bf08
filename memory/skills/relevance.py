"""Matches skills to a task. Only a skill's name and description count, as they do for clients."""

from collections import Counter
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Protocol, TypeVar

from django.db.models import F, QuerySet
from django.db.models.functions import Greatest, StrIndex

from memory.models import Kind, Status
from memory.models.entries import scope_of
from memory.models.prepared import Prepared, Slot
from memory.search import stems, terms
from memory.skills.models import Skill

MAX_SKILLS = 3
WORDS_ASKED = 32
DETAIL_CHARS = 300
# What a shared word is worth: in the skill's name; else in the task's title; else in its detail.
IN_NAME, IN_TITLE, IN_DETAIL = 2.0, 1.0, 0.7
THRESHOLD = 2.0
# A word that more skills than this have says less about each of them.
COMMON = 4
# Words that any task and any description may hold.
_GENERIC = """add after aisquare before change code create file fix get help implement make need
    new no not one out project run set skill task up update use user way without work write"""


class Cued(Protocol):
    """Describes what can be matched: an earned skill or a starter."""

    @property
    def name(self) -> str: ...
    @property
    def cues(self) -> str: ...


Candidate = TypeVar("Candidate", bound=Cued)


def cues_of(said: str) -> str:
    """Return a text's stems, with a space at both ends so that SQL can match whole words."""
    return f" {' '.join(_stems(said))} "


class SkillMatcher:
    """Ranks skills by the words that they share with a task's title and detail."""

    def __init__(self, title: str, detail: str = "") -> None:
        self.title = set(_stems(title))
        self.words = _stems(f"{title} {detail[:DETAIL_CHARS]}")[:WORDS_ASKED]

    def earned(self, user_id: int, project_id: str) -> list[Skill]:
        """Return the stored skills that fit, best first.

        A project's skill hides the user's skill of the same name.
        """
        if not self.words:
            return []
        words = {f"word{n}": f" {self.words[n % len(self.words)]} " for n in range(WORDS_ASKED)}
        rows = _cued(project=project_id, user=scope_of(user_id, None), **words)
        best = self.best(list({skill.name: skill for skill in rows}.values()), THRESHOLD)
        return [whole for skill in best for whole in _whole(pk=skill.pk)]

    def best(
        self, candidates: Sequence[Candidate], threshold: float, least_words: int = 1
    ) -> list[Candidate]:
        """Return the best few candidates whose score reaches `threshold`."""
        shared = [set(one.cues.split()).intersection(self.words) for one in candidates]
        holders = Counter(word for words in shared for word in words)
        scored = [
            (self._score(one.name, words, holders), one)
            for one, words in zip(candidates, shared, strict=True)
            if len(words) >= least_words
        ]
        scored.sort(key=lambda pair: (-pair[0], pair[1].name))
        return [one for score, one in scored[:MAX_SKILLS] if score >= threshold]

    def _score(self, name: str, shared: set[str], holders: Counter[str]) -> float:
        named = _stems(name)
        score = sum(
            (IN_NAME if word in named else IN_TITLE if word in self.title else IN_DETAIL)
            * min(1, COMMON / holders[word])
            for word in shared
        )
        # One word is enough where the title says nothing else.
        covers_title = 2 * len(shared & self.title) > len(self.title)
        return score + IN_TITLE * covers_title


@Prepared
def _cued() -> QuerySet[Skill]:
    live = Skill.objects.filter(
        entry__scope__in=[Slot("project"), Slot("user")],
        entry__status=Status.ACTIVE,
        entry__kind=Kind.SKILL,
    )
    places = (StrIndex("cues", Slot(f"word{n}")) for n in range(WORDS_ASKED))
    cued = live.alias(place=Greatest(*places)).filter(place__gt=0)
    return cued.only("name", "cues").order_by(F("entry__project_id").asc(nulls_first=True))


@Prepared
def _whole() -> QuerySet[Skill]:
    return Skill.objects.filter(pk=Slot("pk")).select_related("entry").defer("entry__text")


@lru_cache(maxsize=1_024)
def _stems(said: str) -> tuple[str, ...]:
    plain = _generic_stems()
    return tuple(stem for stem in _stemmed(said) if stem not in plain)


def _stemmed(said: str) -> list[str]:
    words = (word for word in terms.words(said) if word not in terms.STOP_WORDS)
    spelled = [terms.for_stemmer(word).lower() for word in words if not word.isdigit()]
    return list(dict.fromkeys(map(stems.stem, spelled)))


@cache
def _generic_stems() -> frozenset[str]:
    return frozenset(_stemmed(_GENERIC))
