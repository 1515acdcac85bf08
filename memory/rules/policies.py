"""Lists, protects and accepts policies: rules with globs, which on a team only admins set."""

from django.db.models import Q

from memory import signals
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Project, Status
from memory.models.entries import EntryQuerySet
from memory.rules import selectors
from memory.rules.models import Rule
from memory.store.transactions import writing


def in_force(actor: Actor, project: Project) -> EntryQuerySet:
    """Return the rules with globs that bind this user. A teammate's advice is left out."""
    is_binding = Q(rule__advised_by="") | Q(rule__accepted=True)
    return selectors.matching(actor, project).filter(is_binding, rule__acts=True)


def guard(entry: Entry) -> None:
    """Refuse a change to a teammate's policy now, since the server would refuse and undo it."""
    if entry.teammate and entry.kind == Kind.RULE and entry.project_id:
        rule = Rule.objects.filter(entry=entry, acts=True, advised_by="")
        if rule.exists():
            require_right(entry.project_id, f"change the policy {entry.short_id}")


def require_right(project_id: str, operation: str) -> None:
    """Raise unless the user could set policies at the last sync. The server checks again."""
    if Capability.POLICY in signals.ask(
        signals.missing_capabilities_requested, project_id=project_id
    ):
        message = f"You may not {operation}. That needs the capability `policy`. Ask an admin."
        raise AisquareError("not_allowed", message)


def accept(actor: Actor, entry: Entry) -> Rule:
    """Let a teammate's rule block calls here, as the user's own do, until its globs change."""
    actor.require_person("accept a teammate's rule")
    with writing():
        rule = Rule.objects.filter(entry=entry, entry__status=Status.ACTIVE, acts=True).first()
        if rule is None:
            message = f"Rule {entry.short_id} acts on no tool call, so there is nothing to accept."
            raise AisquareError("invalid_state", message, entry.uid)
        rule.accepted = True
        rule.save()
    return rule
