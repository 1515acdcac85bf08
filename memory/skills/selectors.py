"""Finds the skills of a project: its own, then the user's, then the starters.

An "earned" skill is one in the store, and a "starter" is one that ships with aisquare.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Count, F, QuerySet

from memory.access.actors import Actor
from memory.core import frames, intake, text
from memory.core.errors import AisquareError
from memory.exchange import bundles
from memory.exchange.bundles import BundleFile
from memory.models import Entry, Kind, Pool
from memory.projects import freshness
from memory.projects.places import Place
from memory.search.keywords import search
from memory.skills import relevance, shipped, sidetables
from memory.skills.models import Confidence, Skill
from memory.skills.shipped import ShippedSkill

if TYPE_CHECKING:
    from memory.serializers import FittingSkillOut


# Starters are in every project, so they must fit better before a task names them.
STARTER_THRESHOLD, STARTER_WORDS = 3.0, 2
MAX_FOUND = 20


@dataclass(frozen=True)
class SkillCard:
    """Presents an earned skill or a starter in one shape, for commands, routes and tools."""

    of: Skill | ShippedSkill

    @property
    def entry(self) -> Entry | None:
        return self.of.entry if isinstance(self.of, Skill) else None

    @property
    def text(self) -> str:
        return self.of.entry.text if isinstance(self.of, Skill) else self.of.text().strip()

    @property
    def line(self) -> str:
        marks = ["starter"]
        if isinstance(self.of, Skill):
            entry = self.of.entry
            marks = [entry.byline, f"{self.of.confidence} confidence"]
            if entry.project_id is None:
                marks.append("all projects")
            marks += frames.stale_marks(entry.stale_reason)
        return f"{self.of.name} ({', '.join(marks)}) {frames.flat(self.of.description)}"

    def files(self) -> list[BundleFile]:
        return sidetables.files_of(self.of.entry) if isinstance(self.of, Skill) else self.of.files

    def file(self, path: str) -> BundleFile:
        for file in self.files():
            if file.path == path.removeprefix("./"):
                return file
        shown = text.one_line(path)[:200]
        raise AisquareError("not_found", f"{self.of.name} has no file {shown!r}. Check the path.")

    def brief(self) -> "FittingSkillOut":
        return {
            "id": self.entry.uid if self.entry else None,
            "name": self.of.name,
            "description": self.of.description,
            "starter": self.entry is None,
            "confidence": self.of.confidence if isinstance(self.of, Skill) else None,
            "pool": self.entry.pool if self.entry else None,
            "stale": bool(self.entry and self.entry.stale_reason),
        }


def listed(
    actor: Actor, place: Place, *, pool: str | None = None, confidence: str | None = None
) -> list[SkillCard]:
    """Return the earned skills by name, then the starters whose names are free."""
    earned = _earned(actor, place, pool).defer("entry__text")
    if confidence:
        earned = earned.filter(
            confidence=intake.choice(confidence, "confidence", Confidence.values)
        )
    freshness.look((skill.entry for skill in earned), place)
    starters = [] if pool or confidence else list(shipped.starters().values())
    taken = {skill.name for skill in earned}
    return [*map(SkillCard, earned), *(SkillCard(one) for one in starters if one.name not in taken)]


def get(actor: Actor, place: Place, name: str, pool: str | None = None) -> SkillCard:
    """Return a skill by its name, or by its entry's id as lists show it."""
    name, earned = text.folded(text.clean(name[:200])), _earned(actor, place, pool)
    skill = earned.filter(name=bundles.slug(name)).first() if name else None
    if not skill and not pool and name in shipped.starters():
        return SkillCard(shipped.starters()[name])
    if skill := skill or (earned.filter(entry__uid__endswith=name).first() if name[7:] else None):
        freshness.look([skill.entry], place)
        return SkillCard(skill)
    see = f"skills get {name}" if name in shipped.guides() else "skill list"
    raise AisquareError("not_found", f"There is no skill {name!r}. See `aisquare {see}`.", name)


def for_task(actor: Actor, place: Place, title: str, detail: str = "") -> list[SkillCard]:
    """Return the few skills that fit a task, best first."""
    subject = relevance.SkillMatcher(title, detail)
    earned = subject.earned(actor.user_id, place.project.pk)
    freshness.look((skill.entry for skill in earned), place, hurried=True)
    starters = subject.best(list(shipped.starters().values()), STARTER_THRESHOLD, STARTER_WORDS)
    return [*map(SkillCard, earned), *_not_hidden(actor, place, starters)][: relevance.MAX_SKILLS]


def found(actor: Actor, place: Place, words: str) -> list[SkillCard]:
    """Search the skills, best first. Unlike `for_task`, this also reads their instructions."""
    earned = _earned(actor, place)
    among = Entry.objects.filter(pk__in=earned.values("entry_id"))
    ranks = {hit.entry.pk: n for n, hit in enumerate(search(words, among, MAX_FOUND, place))}
    hits = sorted(earned.filter(entry__in=ranks), key=lambda skill: ranks[skill.entry_id])
    starters = relevance.SkillMatcher(words).best(
        list(shipped.starters().values()), relevance.IN_TITLE
    )
    return [*map(SkillCard, hits), *_not_hidden(actor, place, starters)]


def _not_hidden(actor: Actor, place: Place, starters: list[ShippedSkill]) -> list[SkillCard]:
    """Return the starters that no earned skill of the same name replaces."""
    return [SkillCard(one) for one in starters if not _earned(actor, place).filter(name=one.name)]


def _earned(actor: Actor, place: Place, pool: str | None = None) -> QuerySet[Skill]:
    live = Entry.objects.in_scope(actor.user_id, place.project.pk).active().filter(kind=Kind.SKILL)
    if pool:
        live = live.filter(project__isnull=intake.choice(pool, "pool", Pool.values) == Pool.USER)
    skills = Skill.objects.filter(entry__in=live).annotate(sessions=Count("uses"))
    return skills.select_related("entry").order_by(
        "name", F("entry__project_id").desc(nulls_last=True)
    )
