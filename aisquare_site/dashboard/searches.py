"""Offers past sessions and commits to the site's search."""

from django.db.models import Q, QuerySet

from aisquare_site.dashboard import links, timeline
from memory.core.iterables import batches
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
        for pk, turn, voice, score in self._matching_turns(rows):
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

    def _matching_turns(self, rows: QuerySet[Transcript]) -> list[tuple[int, int, str, float]]:
        query, index = self.query, fulltext.backend()
        words = [query.beginnings.get(word, word) for word in query.words]
        found = index.matches(words, query.needs_all, rows)
        if query.cut_short:
            stems = [query.cut_short.get(word, word) for word in words]
            known = {hit[1] for hit in found}
            wider = {hit[1]: hit for hit in index.matches(stems, query.needs_all, rows)}
            spelled = Q(*(Q(text__icontains=word) for word in query.cut_short), _connector=Q.OR)
            for batch in batches(wider.keys() - known):
                turns = Turn.objects.filter(spelled, pk__in=batch)
                found += [wider[turn.pk] for turn in turns if query.rank("", turn.words)]
        if query.joined:
            whole = query.narrowed(Turn.objects.all(), "text", "error")
            kept = set(matching.keys_among(whole, [hit[1] for hit in found]))
            found = [hit for hit in found if hit[1] in kept]
        return found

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
