"""Offers past sessions and commits to the site's search."""

from django.db.models import Q, QuerySet

from aisquare_site.dashboard import links, timeline
from memory.search import matching
from memory.search.sources import SearchResult, SearchSource
from memory.transcripts.index import fulltext
from memory.transcripts.models import GIT, Transcript, Turn, TurnKind

# A match in what was asked or planned says more about a session than one in a command.
SUBJECT = (TurnKind.USER, TurnKind.PLAN, TurnKind.COMMIT)


class TranscriptSource(SearchSource):
    """Finds the transcripts in which one turn matches."""

    date_field = "ended_at"
    is_for_commits = False
    _best_turns: dict[int, int]

    def rows(self) -> QuerySet[Transcript]:
        own = timeline.transcripts(self.here)
        return own.filter(agent=GIT) if self.is_for_commits else own.exclude(agent=GIT)

    def ranks(self, rows: QuerySet[Transcript]) -> dict[int, matching.Rank]:
        query, best = self.query, dict[int, tuple[bool, float, int]]()
        words = [query.beginnings.get(word, word) for word in query.words]
        found = fulltext.backend().matches(words, query.needs_all, rows)
        for pk, turn, voice, score in found:
            best[pk] = max(best.get(pk, (False, 0, 0)), (voice in SUBJECT, score, -turn))
        self._best_turns = {pk: -turn for pk, (_, _, turn) in best.items()}
        ranks = {pk: matching.Rank(query.least, *one[:2]) for pk, one in best.items()}
        if ref := query.as_id:
            own_id = (
                Q(stamp__startswith=ref) if self.is_for_commits else Q(session_id__startswith=ref)
            )
            named = rows.filter(own_id | Q(uid__endswith=ref)).values_list("pk", flat=True)
            ranks |= dict.fromkeys(named, matching.NAMED)
        return ranks

    def results(self, rows: list[Transcript]) -> list[SearchResult]:
        matched = Turn.objects.filter(pk__in=[self._best_turns.get(row.pk, 0) for row in rows])
        turns = {turn.transcript_id: turn for turn in matched}
        return [self._result(one, turns) for one in timeline.moments_of(rows)]

    def _result(self, moment: timeline.Moment, turns: dict[int, Turn]) -> SearchResult:
        transcript = moment.past.transcript
        assert transcript
        url, said = links.session(self.here, transcript.uid), ""
        if turn := turns.get(transcript.pk):
            said = self.query.excerpt(turn.words).removeprefix(moment.headline).strip()
            url = (
                url if transcript.is_commit else links.turn(self.here, transcript.uid, turn.number)
            )
        marks = [mark for mark in (moment.origin, transcript.branch) if mark]
        return SearchResult(transcript, url, moment.headline, said, transcript.ended_at, marks)


class SessionSource(TranscriptSource):
    name, position, facet_field = "sessions", 40, "agent"


class CommitSource(TranscriptSource):
    name, position, facet_field = "commits", 50, "branch"
    is_for_commits = True


SOURCES = [SessionSource, CommitSource]
