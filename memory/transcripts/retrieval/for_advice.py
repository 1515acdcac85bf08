"""Finds the turns of past sessions that the playbook's advice cites."""

from memory.access.actors import Actor
from memory.models import Project
from memory.models.entries import Outcome
from memory.playbook.related_work import RelatedWork
from memory.transcripts.models import TurnKind
from memory.transcripts.retrieval import turn_search


def search(actor: Actor, project: Project, subject: str, limit: int) -> list[RelatedWork]:
    """Return the best turn of each session on a subject, leaving out the session that asks."""
    hits = turn_search.search(actor, project, subject, limit + 1)
    return [_cited(hit) for hit in hits if hit.transcript.session_id != actor.session_id][:limit]


def _cited(hit: turn_search.TurnHit) -> RelatedWork:
    outcome = Outcome.FAILED if hit.turn.failed else ""
    rest = f"aisquare learn read {hit.transcript.short_id} --from {hit.turn.number}"
    said = _author(hit), hit.at, hit.snippet
    return RelatedWork(hit.transcript.uid, "turn", *said, hit.score, outcome, rest=rest)


def _author(hit: turn_search.TurnHit) -> str:
    if hit.transcript.is_commit:
        return f"the author of {hit.transcript.origin}"
    speaker = "user" if hit.turn.voice == TurnKind.USER else "agent"
    return f"{speaker} in a past {hit.transcript.origin}"
