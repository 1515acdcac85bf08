"""Erases transcripts, and the turns that hold a purged text. Neither is read in again."""

from django.db.models import Q, QuerySet

from memory.entries.copies import Wording
from memory.models import Entry, Project, Prompt
from memory.playbook.models import Evidence, EvidenceVerdict
from memory.search import indexes
from memory.store.transactions import writing
from memory.transcripts.analysis import diary
from memory.transcripts.index import fulltext
from memory.transcripts.models import Episode, Lesson, Transcript, Turn, TurnKind
from memory.transcripts.storage import episodes, turn_store, withheld

# A shorter text, such as "go on", is in many turns by chance.
TELLING_CHARS = 12
# Prompts such as "commit and push" are typed in many sessions.
TELLING_PROMPT_CHARS = 30
NAMED = 20


def erase(transcripts: list[Transcript]) -> None:
    """Erase the transcripts' turns, episodes and diaries. Call inside the purge's transaction."""
    _erase_turns(Turn.objects.filter(transcript__in=transcripts))
    Episode.objects.filter(transcript__in=transcripts).delete()
    _drop_diaries(transcripts)
    fulltext.backend().scrub()
    Transcript.objects.filter(pk__in=[one.pk for one in transcripts]).update(purged=True, size=0)


def before_purge(row: Entry | Prompt | Transcript, texts: set[str]) -> list[str]:
    """Erase the turns that hold the row's texts, and name the copies that remain."""
    if isinstance(row, Transcript):
        learned = Entry.objects.filter(lesson__turn__transcript=row).distinct()
        return [f"rule {uid}, learned from it" for uid in learned.values_list("uid", flat=True)]
    if isinstance(row, Entry) and (told := Transcript.objects.filter(diary=row).first()):
        Transcript.objects.filter(pk=told.pk).update(diary_purged=True)
        return [f"transcript {told.uid}, of which it was the diary"]
    turns = list(_holders(row, texts).select_related("transcript"))
    telling = {said for said in texts if _is_telling(row, said)}
    withheld.everywhere(telling | Wording(texts).marks)
    for said in telling:
        answered = Prompt.objects.filter(owner=row.owner_id, answer__icontains=_start(said))
        answered.update(answer="")
    if row.session_id:
        for said in texts:
            is_telling = len(said) >= TELLING_CHARS
            (withheld.anywhere if is_telling else withheld.whole)(row.session_id, said)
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
    for transcript in transcripts:
        _rewrite_diary(transcript)
    return [
        f"{one.origin} of {one.path}"
        if one.is_commit
        else f"{one.path}, the agent's own transcript"
        for one in transcripts[:NAMED]
    ]


def move(transcript: Transcript, project: Project) -> None:
    """Move a transcript to another project. It is read again there, for its diary and lessons."""
    with writing():
        _drop_diaries([transcript])
        turn_store.erase(transcript.turns.all())
        transcript.project, transcript.stamp, transcript.diary = project, "", None
        transcript.save()


def _holders(row: Entry | Prompt, texts: set[str]) -> QuerySet[Turn]:
    holds = (
        Q(pk__in=Lesson.objects.filter(rule=row).values("turn")) if isinstance(row, Entry) else Q()
    )
    for said in texts:
        holds_start = Q(text__icontains=_start(said)) | Q(error__icontains=_start(said))
        if _is_telling(row, said):
            holds |= holds_start
        elif len(said) >= TELLING_CHARS:
            holds |= holds_start & Q(transcript__session_id=row.session_id)
        else:
            holds |= Q(transcript__session_id=row.session_id, voice=TurnKind.USER, text=said)
    return Turn.objects.filter(holds, transcript__owner=row.owner_id)


def _is_telling(row: Entry | Prompt, said: str) -> bool:
    """Return whether `said` is long enough that a turn which holds it is a copy, not chance."""
    return len(said) >= (TELLING_PROMPT_CHARS if isinstance(row, Prompt) else TELLING_CHARS)


def _start(said: str) -> str:
    return said[: withheld.COMPARED_CHARS].rstrip(". ")


def _erase_turns(turns: QuerySet[Turn]) -> None:
    """Erase turns. The evidence that they gave still counts, but loses its quotation."""
    for lesson in Lesson.objects.filter(turn__in=turns).exclude(rule=None):
        quoting = Evidence.objects.filter(entry=lesson.rule_id, verdict=EvidenceVerdict.OBSERVED)
        quoting.filter(session_id=lesson.turn.transcript.witness).update(reason="")
    turn_store.erase(turns)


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
