"""Policies: the rules that act on a whole team's tool calls, which only admins set."""

from django.db.models import Q

from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Project, Status
from memory.models.entries import EntryQuerySet
from memory.rules.models import Rule
from memory.store.transactions import writing
from memory.sync import links


def in_force(actor: Actor, project: Project) -> EntryQuerySet:
    """Without a teammate's advice, which is only shown."""
    from memory.rules import selectors

    is_binding = Q(rule__advised_by="") | Q(rule__accepted=True)
    return selectors.matching(actor, project).filter(is_binding, rule__acts=True)


def guard(entry: Entry) -> None:
    """Refuse at once a change that the server would refuse and undo."""
    if entry.teammate and entry.kind == Kind.RULE and entry.project_id:
        rule = Rule.objects.filter(entry=entry, acts=True, advised_by="")
        if rule.exists():
            require_right(entry.project_id, f"change the policy {entry.short_id}")


def require_right(project_id: str, deed: str) -> None:
    """By what the server said at the last sync. It checks again."""
    if Capability.POLICY in links.lacking(project_id):
        message = f"You may not {deed}. That needs the capability `policy`. Ask an admin."
        raise AisquareError("not_allowed", message)


def accept(actor: Actor, entry: Entry) -> Rule:
    """Let a teammate's rule act here as one's own does, until its globs change."""
    actor.require_person("accept a teammate's rule")
    with writing():
        rule = Rule.objects.filter(entry=entry, entry__status=Status.ACTIVE, acts=True).first()
        if rule is None:
            message = f"Rule {entry.short_id} acts on no tool call, so there is nothing to accept."
            raise AisquareError("invalid_state", message, entry.uid)
        rule.accepted = True
        rule.save()
    return rule
