"""Records feedback on rules from a task's outcome, and from marker comments in code."""

import hashlib
from collections.abc import Iterable, Sequence
from contextlib import suppress

from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits
from memory.core.errors import AisquareError
from memory.models import Entry, Kind, Project
from memory.models.lookup import by_ref
from memory.playbook import evidence
from memory.playbook.evidence import FeedbackResult
from memory.playbook.markers import MarkerComment
from memory.playbook.models import Marker
from memory.store.transactions import writing

OUTCOMES = ("success", "failure")


def rule_named(actor: Actor, project: Project, ref: str) -> Entry:
    rules = Entry.objects.in_scope(actor.user_id, project.pk).filter(kind=Kind.RULE)
    return by_ref(rules, ref, "aisquare rule list")


def record(
    actor: Actor, project: Project, outcome: str, refs: Sequence[str], summary: str = ""
) -> list[FeedbackResult]:
    """Credit or blame all of the named rules. If one id is wrong, record nothing."""
    helpful = intake.choice(outcome, "outcome", OUTCOMES) == "success"
    named = list(dict.fromkeys(" ".join(refs).replace(",", " ").split()))
    if not 0 < len(named) <= limits.RULES_JUDGED:
        message = f"Give the ids of 1 to {limits.RULES_JUDGED} rules, as `aisquare advise` shows."
        raise AisquareError("invalid_value", message)
    rules = dict.fromkeys(rule_named(actor, project, ref) for ref in named)
    with writing():
        return [_count(actor, rule, helpful, summary, "outcome") for rule in rules]


def record_comments(
    actor: Actor, project: Project, path: str, comments: Iterable[MarkerComment]
) -> None:
    """Record the feedback in a file's comments, skipping ids that name no rule here.

    `path` is relative, so it is the same in every checkout.
    """
    found = []
    for comment in comments:
        with suppress(AisquareError):
            found.append((rule_named(actor, project, comment.ref), comment))
    for rule, comment in found:
        with writing():
            if is_news(rule, project.pk, path, comment):
                _count(actor, rule, comment.helpful, f"In {path}", "comment")


def is_news(rule: Entry, project_id: str, path: str, comment: MarkerComment) -> bool:
    """Note that the comment is in the file, and return whether this edit put it there."""
    file = hashlib.sha256(f"{project_id}/{path}".encode(errors="replace")).hexdigest()[:32]
    _, unseen = Marker.objects.get_or_create(entry=rule, helpful=comment.helpful, file=file)
    return unseen or comment.is_new


def _count(actor: Actor, rule: Entry, helpful: bool, reason: str, source: str) -> FeedbackResult:
    # Work that heeded a warning did not follow its rule, and so says nothing of it.
    if rule.is_warning:
        return FeedbackResult(rule, counted=False)
    # A remote caller keeps one session id for ever, so it counts once a day instead.
    session_id = "" if actor.kind == ActorKind.REMOTE else actor.session_id
    return evidence.feedback(
        actor, rule, helpful=helpful, session_id=session_id, reason=reason, source=source
    )
