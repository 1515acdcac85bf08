"""Searches the turns of past sessions by keywords."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import Sum

from memory.access.actors import Actor
from memory.core import text, truncation
from memory.models import Project
from memory.search import terms
from memory.search.bm25 import Corpus, Scorer, WordMatch
from memory.transcripts.index import fulltext
from memory.transcripts.models import Transcript, Turn

CANDIDATES = 100
SNIPPET_CHARS = 500
USUAL_WORDS = 60
# There is far more talk than memory, so a turn that holds less of a question is no answer to it.
MIN_SHARE = 0.3
MIN_WORDS = 2


@dataclass(frozen=True)
class TurnHit:
    """A turn that matched a search."""

    turn: Turn
    match: WordMatch

    @property
    def transcript(self) -> Transcript:
        return self.turn.transcript

    @property
    def score(self) -> float:
        return self.match.score

    @property
    def at(self) -> datetime:
        return self.turn.at or self.transcript.ended_at

    @property
    def snippet(self) -> str:
        """Return the part of the turn that holds most of the words. The caller must quote it."""
        said = self.turn.words
        if len(said) <= SNIPPET_CHARS:
            return said
        beginnings = "|".join(re.escape(word[:5]) for word in self.match.words)
        places = [
            (found.start(), found[0].lower()) for found in re.finditer(f"(?i){beginnings}", said)
        ]
        best = max(
            (place for place, _ in places[:100]),
            key=lambda at: len({w for place, w in places if 0 <= place - at < SNIPPET_CHARS - 100}),
            default=0,
        )
        start = said.rfind(" ", max(best - 100, 0), max(best - 60, 0)) + 1 or max(best - 60, 0)
        end = start + SNIPPET_CHARS
        whole = f"aisquare learn read {self.transcript.short_id} --from {self.turn.number}"
        rest = truncation.pointer(whole.removesuffix(" --from 0"))
        return text.ELLIPSIS * (start > 0) + said[start:end] + rest

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.transcript.uid,
            "agent": self.transcript.agent,
            "session_id": self.transcript.session_id,
            "source_path": self.transcript.path,
            "at": text.timestamp(self.at),
            "voice": self.turn.voice,
            "turn": self.turn.number,
            "snippet": self.snippet,
            "score": float(f"{self.score:.4g}"),
        }


def search(actor: Actor, project: Project, query: str, limit: int) -> list[TurnHit]:
    """Return the best turn of each of this user's sessions in this project, best first."""
    words = terms.query_terms(query)
    pks = words and fulltext.backend().best(
        words, actor.user_id, project.pk, CANDIDATES + limit * 5
    )
    if not pks:
        return []
    turns = Transcript.objects.aggregate(turns=Sum("size"))["turns"] or len(pks)
    corpus = Corpus(turns, turns * USUAL_WORDS, fulltext.backend().frequencies(words))
    question = Scorer(words, corpus)
    rows = Turn.objects.select_related("transcript").filter(pk__in=pks)
    matched = (TurnHit(turn, question.match(terms.words(turn.words))) for turn in rows)
    hits = [hit for hit in matched if _answers(hit.match, question, corpus)]
    best: dict[int, TurnHit] = {}
    for hit in sorted(hits, key=lambda hit: (hit.score, hit.at), reverse=True):
        best.setdefault(hit.turn.transcript_id, hit)
    return list(best.values())[:limit]


def _answers(match: WordMatch, question: Scorer, corpus: Corpus) -> bool:
    """Return whether a turn holds enough of the question's words that any session has."""
    asked = len(question.weights)
    findable = sum(weight for word, weight in question.weights.items() if corpus.frequencies[word])
    held = sum(question.weights[word] for word in match.words)
    return len(match.words) >= (MIN_WORDS if asked > 3 else 1) and held >= MIN_SHARE * findable
