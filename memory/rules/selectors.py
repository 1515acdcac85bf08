"""Looks up and lists rules."""

from django.db.models import Q

from memory.access.actors import Actor
from memory.core import intake
from memory.entries import selectors
from memory.models import Entry, Kind, Project
from memory.models.entries import EntryQuerySet
from memory.models.lookup import by_ref

# `Rule.refuses` is the same test.
REFUSING = Q(rule__blocks=True) & (Q(rule__advised_by="") | Q(rule__accepted=True))


def get(ref: str) -> Entry:
    """Return the rule with this id or short id."""
    return by_ref(Entry.objects.filter(kind=Kind.RULE), ref, "aisquare rule list")


def matching(
    actor: Actor,
    project: Project,
    *,
    pool: str | None = None,
    status: str | None = None,
    category: str | None = None,
) -> EntryQuerySet:
    """Return the rules of the user and the project, oldest first. By default, the active ones."""
    rules = selectors.matching(actor, project, selectors.EntryFilters(pool, Kind.RULE, status))
    if category:
        rules = rules.filter(rule__category=intake.line(category, "category").lower())
    return rules.select_related("rule").order_by("created_at", "pk")


def active() -> EntryQuerySet:
    """Return the active rules of all pools."""
    return Entry.objects.active().filter(kind=Kind.RULE)
