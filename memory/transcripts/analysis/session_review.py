"""Derives a stored session's episodes, diary, lessons and feedback on rules."""

from contextlib import suppress

from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.models import Entry, Kind
from memory.models.lookup import by_ref
from memory.playbook import evidence, outcomes
from memory.store.transactions import writing
from memory.transcripts.analysis import diary, lessons
from memory.transcripts.models import Transcript
from memory.transcripts.storage import episodes, turn_store


def review(
    actor: Actor, transcript: Transcript, reading: turn_store.SessionTurns, *, teaches: bool
) -> set[str]:
    """Update all that is derived from a session. Return the ids of rules that gained evidence.

    The transcript's stamp is saved last, so an interrupted review is run again.
    """
    seen, rules = diary.Diary.of(transcript), set()
    transcript.started_at = seen.first_at or transcript.started_at
    # A newer release may keep more turns of a session that has not grown.
    has_grown = seen.turns > transcript.size and seen.last_at != transcript.ended_at
    transcript.ended_at = seen.last_at or (
        timezone.now() if has_grown and transcript.size else transcript.ended_at
    )
    on_branch = transcript.turns.exclude(branch="").order_by("number").last()
    transcript.branch = on_branch.branch if on_branch else ""
    episodes.index(transcript)
    if teaches:
        rules = lessons.learn(actor, transcript, seen.lessons(), scripted=reading.session.scripted)
        rules |= _feedback(transcript, reading)
    with writing():
        turn_store.refuse_if_purged(transcript)
        transcript.refresh_from_db(fields=["diary", "diary_purged", "mined_at"])
        if has_grown:
            transcript.mined_at = None
        transcript.size = seen.turns
        transcript.save()
        diary.write(transcript, seen)
    return rules


def _feedback(transcript: Transcript, reading: turn_store.SessionTurns) -> set[str]:
    """Record the session's marker comments, skipping ids that name no rule of this project."""
    model = Actor(ActorKind.AGENT, diary.SOURCE, transcript.agent, user_id=transcript.owner_id)
    own = Entry.objects.in_scope(transcript.owner_id, transcript.project_id).filter(kind=Kind.RULE)
    rules = set()
    for ref, (comment, path, at) in reading.markers.items():
        with suppress(AisquareError), writing():
            rule = by_ref(own, ref, "")
            when = at or transcript.ended_at
            is_of_warning = rule.is_warning and when > rule.updated_at
            is_old = path and not outcomes.is_news(rule, transcript.project_id, path, comment)
            if is_of_warning or is_old:
                continue
            if evidence.feedback(
                model,
                rule,
                helpful=comment.helpful,
                session_id=transcript.evidence_session_id,
                when=when,
            ).counted:
                rules.add(rule.uid)
    return rules
