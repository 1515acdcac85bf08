"""Erases transcripts, and the turns that hold a purged text. Neither is read in again."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from django.db.models import Q, QuerySet

from memory.entries import copies, purges
from memory.entries.copies import Copy, Erasable, Wording
from memory.models import Entry, Kind, Project, Prompt
from memory.models.entries import AUTOMATIC
from memory.playbook.models import Evidence, EvidenceVerdict
from memory.projects import sent_texts
from memory.search import indexes
from memory.store.transactions import writing
from memory.transcripts.analysis import diary
from memory.transcripts.index import fulltext
from memory.transcripts.models import Episode, Lesson, Transcript, Turn, TurnKind
from memory.transcripts.storage import episodes, turn_store, withheld

# A shorter text, such as "go on", is in many turns by chance.
DISTINCTIVE_CHARS = 12
# Prompts such as "commit and push" are typed in many sessions.
DISTINCTIVE_PROMPT_CHARS = 30
MAX_NAMED_FILES = 20


class TranscriptEraser:
    """Tells a purge how to find, search and erase transcripts. See `copies.Eraser`."""

    model = Transcript

    def rows(self) -> QuerySet[Transcript]:
        return Transcript.objects.filter(purged=False)

    def texts(self, row: Transcript) -> set[str]:
        """Return its first prompts, which stand for the rest."""
        typed = row.turns.filter(voice="user").order_by("number").values_list("text", flat=True)
        return {said for said in typed[:3] if len(said) > 20}

    def stored_since(self, row: Transcript) -> datetime:
        return row.started_at

    def originals(self, row: Transcript) -> list[str]:
        prompts = Prompt.objects.filter(session_id=row.session_id).values_list("uid", flat=True)
        return [*(f"prompt {uid}" for uid in prompts[:20]), f"{row.path}, the agent's own file"]

    def copies(self, rows: Collection[Erasable], wordings: Mapping[str, Wording]) -> list[Copy]:
        """Return the prompts and activity of purged sessions, and the turns that say the same."""
        sessions = [r.session_id for r in rows if isinstance(r, Transcript) and r.session_id]
        records: list[Erasable] = [
            *Prompt.objects.filter(session_id__in=sessions),
            *Entry.objects.filter(AUTOMATIC, kind=Kind.ACTIVITY, session_id__in=sessions),
        ]
        keys = set(copies.rows_holding(Turn, wordings))
        keys |= copies.paraphrases(rows, Turn, "transcript__session_id")
        turns = defaultdict(list)
        for _, turn in sorted(Turn.objects.select_related("transcript").in_bulk(keys).items()):
            turns[turn.transcript].append(turn)
        return [*map(Copy, records), *(Copy(*pair) for pair in turns.items())]

    def derived_entries(self) -> set[int]:
        """Return the diaries, each of which is written again from the turns that stay."""
        return set(Transcript.objects.exclude(diary=None).values_list("diary", flat=True))

    def erase(self, rows: list[Transcript]) -> None:
        """Erase their turns, episodes and diaries. Call inside the purge's transaction."""
        _erase_turns(Turn.objects.filter(transcript__in=rows))
        Episode.objects.filter(transcript__in=rows).delete()
        _erase_sent_quotes(rows)
        sent_texts.erase_sent_to([row.session_id for row in rows])
        _drop_diaries(rows)
        fulltext.backend().scrub()
        Transcript.objects.filter(pk__in=[row.pk for row in rows]).update(purged=True, size=0)

    def erase_parts(self, parts: Sequence[Turn]) -> list[str]:
        return erase_turns(list(parts))


def before_purge(row: Entry | Prompt | Transcript, texts: set[str]) -> list[str]:
    """Erase the turns that hold the row's texts, and name the copies that remain."""
    if isinstance(row, Transcript):
        learned = Entry.objects.filter(lesson__turn__transcript=row).distinct()
        return [f"rule {uid}, learned from it" for uid in learned.values_list("uid", flat=True)]
    if isinstance(row, Entry) and (transcript := Transcript.objects.filter(diary=row).first()):
        Transcript.objects.filter(pk=transcript.pk).update(diary_purged=True)
        return [f"transcript {transcript.uid}, of which it was the diary"]
    turns = list(_turns_holding(row, texts).select_related("transcript"))
    distinctive = {said for said in texts if _is_distinctive(row, said)}
    withheld.everywhere(distinctive | Wording(texts).marks)
    for said in distinctive:
        answered = Prompt.objects.filter(owner=row.owner_id, answer__icontains=_start(said))
        purges.erase_answers(answered)
    if row.session_id:
        for said in texts:
            is_distinctive = len(said) >= DISTINCTIVE_CHARS
            (withheld.anywhere if is_distinctive else withheld.whole)(row.session_id, said)
    return erase_turns(turns)


def erase_turns(turns: list[Turn]) -> list[str]:
    """Erase turns and what was derived from them. Name the agents' files that hold them."""
    if not turns:
        return []
    for turn in turns:
        withheld.whole(turn.transcript.session_id, turn.text)
        _erase_turns(Turn.objects.filter(pk=turn.pk))
    fulltext.backend().scrub()
    transcripts = list({turn.transcript_id: turn.transcript for turn in turns}.values())
    _erase_sent_quotes(transcripts)
    for transcript in transcripts:
        _rewrite_diary(transcript)
    return [
        f"{one.origin} of {one.path}"
        if one.is_commit
        else f"{one.path}, the agent's own transcript"
        for one in transcripts[:MAX_NAMED_FILES]
    ]


def move(transcript: Transcript, project: Project) -> None:
    """Move a transcript to another project. It is read again there, for its diary and lessons."""
    with writing():
        if transcript.diary:
            # Its next diary has another id, by which a purge would not find these messages.
            sent_texts.erase_quoting(entries=[transcript.diary.uid])
        _drop_diaries([transcript])
        turn_store.erase(transcript.turns.all())
        transcript.project, transcript.stamp, transcript.diary = project, "", None
        transcript.save()


def _turns_holding(row: Entry | Prompt, texts: set[str]) -> QuerySet[Turn]:
    holds = (
        Q(pk__in=Lesson.objects.filter(rule=row).values("turn")) if isinstance(row, Entry) else Q()
    )
    for said in texts:
        holds_start = Q(text__icontains=_start(said)) | Q(error__icontains=_start(said))
        if _is_distinctive(row, said):
            holds |= holds_start
        elif len(said) >= DISTINCTIVE_CHARS:
            holds |= holds_start & Q(transcript__session_id=row.session_id)
        else:
            holds |= Q(transcript__session_id=row.session_id, voice=TurnKind.USER, text=said)
    return Turn.objects.filter(holds, transcript__owner=row.owner_id)


def _is_distinctive(row: Entry | Prompt, said: str) -> bool:
    """Return whether `said` is long enough that a turn which holds it is a copy, not chance."""
    return len(said) >= (DISTINCTIVE_PROMPT_CHARS if isinstance(row, Prompt) else DISTINCTIVE_CHARS)


def _start(said: str) -> str:
    return said[: withheld.COMPARED_CHARS].rstrip(". ")


def _erase_turns(turns: QuerySet[Turn]) -> None:
    """Erase turns. The evidence that they gave still counts, but loses its quotation."""
    for lesson in Lesson.objects.filter(turn__in=turns).exclude(rule=None):
        quoting = Evidence.objects.filter(entry=lesson.rule_id, verdict=EvidenceVerdict.OBSERVED)
        quoting.filter(session_id=lesson.turn.transcript.evidence_session_id).update(reason="")
    turn_store.erase(turns)


def _erase_sent_quotes(transcripts: list[Transcript]) -> None:
    diaries = Entry.objects.filter(transcript__in=transcripts).values_list("uid", flat=True)
    sent_texts.erase_quoting(entries=set(diaries), sessions={t.session_id for t in transcripts})


def _rewrite_diary(transcript: Transcript) -> None:
    seen = diary.Diary.of(transcript)
    transcript.size = seen.turns
    transcript.save(update_fields=["size"])
    episodes.index(transcript)
    diary.write(transcript, seen)
    if entry := transcript.diary:
        entry.revisions.filter(number__lt=entry.revision).delete()


def _drop_diaries(transcripts: list[Transcript]) -> None:
    pks = list(Entry.objects.filter(transcript__in=transcripts).values_list("pk", flat=True))
    indexes.of_entries().erase(pks)
    Entry.objects.filter(pk__in=pks).delete()
