"""Finding the other records that say what a purged one did."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from django.apps import apps
from django.db import models

from memory.access import viewers
from memory.core import text
from memory.core.redaction.values import is_odd, is_strong
from memory.models import Entry, Kind, Prompt, Revision
from memory.models.entries import AUTOMATIC
from memory.models.lookup import Identified
from memory.search import terms
from memory.transcripts.models import Transcript, Turn

Erasable = Entry | Prompt | Transcript
# So many words in a row are seldom the same by chance.
PHRASE_WORDS = 4
NAMED = 20

_WORD = re.compile(rf"[{terms.UNSPACED}]|[^\W{terms.UNSPACED}]++")
_SENTENCE_END = re.compile(r"[.!?;:](?=\s)|[\n。！？]")
_PUNCTUATION = ".,;:?()[]{}<>\"'`"


class Wording:
    """What some texts say, whatever the case, spacing and punctuation."""

    def __init__(self, texts: Collection[str]) -> None:
        self.wholes = {words for said in texts if (words := _words(said))}
        sentences = (_words(part) for said in texts for part in _SENTENCE_END.split(said))
        self.sentences = {_spaced(words) for words in sentences if len(words) > PHRASE_WORDS}
        self.phrases = [_phrases(words) for words in self.wholes if len(words) >= PHRASE_WORDS]
        pieces = {word.strip(_PUNCTUATION) for said in texts for word in said.split()}
        # Words that look like a password give a copy away even in another sentence.
        self.marks = {
            word for word in pieces if is_strong(word) or (word in texts and is_odd(word))
        }
        self._vocabulary = {word for words in self.wholes for word in words}
        self._telling = [_spaced(words) for words in self.wholes if len("".join(words)) >= 8]

    def is_in(self, other: str, words: tuple[str, ...]) -> bool:
        """Whether `other`, which has these words, holds a whole text, a sentence or a mark.

        It also does if half of the phrases of the shorter of the two are in the longer.
        """
        if self._vocabulary.isdisjoint(words):
            return False
        if words in self.wholes or any(mark in other for mark in self.marks):
            return True
        spaced = _spaced(words)
        if any(whole in spaced for whole in self._telling):
            return True
        if len(self._vocabulary.intersection(words)) < PHRASE_WORDS:
            return False
        theirs = _phrases(words)
        return any(sentence in spaced for sentence in self.sentences) or any(
            2 * len(ours & theirs) >= max(min(len(ours), len(theirs)), 1) for ours in self.phrases
        )


@dataclass
class Copy:
    """A record that can be erased too. Of a transcript, only `turns` need be."""

    row: Erasable
    turns: list[Turn] = field(default_factory=list)
    # Of a prompt, only the agent's answer to it.
    is_answer: bool = False

    def __str__(self) -> str:
        name = f"{self.row._meta.verbose_name} {self.row.uid}"
        if self.is_answer:
            return f"the answer to {name}"
        return f"{text.count(len(self.turns), 'turn')} of {name}" if self.turns else name

    @property
    def is_whole(self) -> bool:
        return not (self.turns or self.is_answer)

    @property
    def excerpt(self) -> str:
        source = self.turns[0] if self.turns else self.row
        said = getattr(source, "answer" if self.is_answer else "text", "")
        return text.shorten(text.one_line(said[:500]), 80)


def texts_of(row: Erasable) -> set[str]:
    if isinstance(row, Transcript):
        # These stand for the rest, in the search for copies.
        typed = row.turns.filter(voice="user").order_by("number").values_list("text", flat=True)
        return {said for said in typed[:3] if len(said) > 20}
    earlier = row.revisions.values_list("text", flat=True) if isinstance(row, Entry) else []
    # A wiki page may be empty, and every text holds that.
    return {words for words in (row.text, *earlier) if words.strip()}


def wording_of(row: Erasable) -> Wording:
    besides = {row.why, row.quote} - {""} if isinstance(row, Entry) else set()
    return Wording(texts_of(row) | besides)


def erasable(rows: Collection[Erasable]) -> list[Copy]:
    """The entries, prompts and turns that share the words of `rows`, or were merged with them."""
    wordings = {row.uid: wording_of(row) for row in rows}
    merged = _merged_with([row for row in rows if isinstance(row, Entry)])
    wordings |= {entry.uid: wording_of(entry) for entry in merged}
    found: dict[Any, set[Any]] = {
        model: set(_holders(model, wordings)) for model in (Entry, Revision, Turn)
    }
    found[Prompt] = set(_holders(Prompt, wordings, ["text"]))
    for row in rows:
        for model, pk in _retold_in_its_session(row):
            found[model].add(pk)
    revised = Revision.objects.in_bulk(found[Revision]).values()
    entries = Entry.objects.in_bulk({*found[Entry], *(one.entry_id for one in revised)})
    # A diary is written again from the turns that stay.
    told = set(Transcript.objects.exclude(diary=None).values_list("diary", flat=True))
    others: list[Erasable] = [*merged, *(e for pk, e in sorted(entries.items()) if pk not in told)]
    others += Prompt.objects.in_bulk(found[Prompt]).values()
    sessions = [row.session_id for row in rows if isinstance(row, Transcript) and row.session_id]
    others += Prompt.objects.filter(session_id__in=sessions)
    others += Entry.objects.filter(AUTOMATIC, kind=Kind.ACTIVITY, session_id__in=sessions)
    turns = defaultdict(list)
    for _, turn in sorted(Turn.objects.select_related("transcript").in_bulk(found[Turn]).items()):
        turns[turn.transcript].append(turn)
    copies = [*map(Copy, dict.fromkeys(others)), *(Copy(*pair) for pair in turns.items())]
    answered = Prompt.objects.in_bulk(list(_holders(Prompt, wordings, ["answer"]))).values()
    copies += [Copy(prompt, is_answer=True) for prompt in answered if prompt not in others]
    return [copy for copy in copies if copy.row not in rows]


def remaining(wordings: Mapping[str, Wording]) -> dict[str, list[str]]:
    """By the key of each wording, the rows of any table that still hold it."""
    names: dict[str, list[str]] = {key: [] for key in wordings}
    for model in apps.get_models():
        if viewers.current() and not issubclass(model, viewers.Guarded):
            continue
        holders = _holders(model, wordings)
        for pk, row in model._default_manager.in_bulk(list(holders)[:NAMED]).items():
            for key in holders[pk]:
                names[key].append(_name(row))
        if len(holders) > NAMED:
            more = f"{len(holders) - NAMED:,} more {model._meta.verbose_name_plural}"
            for key in set().union(*list(holders.values())[NAMED:]):
                names[key].append(more)
    return names


def _merged_with(entries: list[Entry]) -> list[Entry]:
    """The sources of a merged entry, and what a source was merged into, however it was reworded."""
    found, latest = dict.fromkeys(entries), entries
    while latest:
        sources = models.Q(superseded_by__in=latest, superseded_by__revisions__action="merged")
        keepers = [entry.superseded_by_id for entry in latest if entry in entries]
        related = Entry.objects.filter(
            sources | models.Q(pk__in=keepers, revisions__action="merged")
        )
        new = [entry for entry in related.distinct().order_by("pk") if entry not in found]
        found |= dict.fromkeys(new)
        # The other sources of a keeper say something else.
        latest = [entry for entry in new if entry.pk not in keepers]
    return [entry for entry in found if entry not in entries]


def _retold_in_its_session(row: Erasable) -> Iterator[tuple[Any, int]]:
    """An agent notes what it was told in words of its own, but keeps most of the long ones."""
    if isinstance(row, Transcript) or not (session := row.session_id):
        return
    ours = _long_words(row.text)
    for rows in (
        Entry.objects.filter(session_id=session),
        Prompt.objects.filter(session_id=session),
        Turn.objects.filter(transcript__session_id=session),
    ):
        for pk, said in rows.values_list("pk", "text").iterator():
            theirs = _long_words(said)
            retelling = theirs if isinstance(row, Prompt) else ours
            if len(ours & theirs) >= max(2, len(retelling) * 2 / 3):
                yield rows.model, pk


def _long_words(said: str) -> set[str]:
    return {word for word in _words(said) if len(word) > 3 or not word.isascii()}


def _holders(
    model: type[models.Model], wordings: Mapping[str, Wording], columns: Collection[str] = ()
) -> dict[Any, set[str]]:
    """By primary key, the rows that hold any of the wordings, with the keys of those."""
    columns = columns or [
        column.name
        for column in model._meta.concrete_fields
        if isinstance(column, models.TextField | models.JSONField) or column.name == "title"
    ]
    found: dict[Any, set[str]] = defaultdict(set)
    rows = model._default_manager.values_list("pk", *columns).order_by("pk")
    for pk, *values in rows.iterator() if columns else ():
        for said in _strings(values):
            words = _words(said)
            if keys := {key for key, wording in wordings.items() if wording.is_in(said, words)}:
                found[pk] |= keys
    return found


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str) and value:
        yield value


def _name(row: Any) -> str:
    """A row with no id of its own goes by the record that it belongs to."""
    owners = (getattr(row, name, None) for name in ("entry", "transcript", "task", "rule"))
    owner = next((one for one in (row, *owners) if isinstance(one, Identified)), None)
    if owner is None:
        return f"the table of {row._meta.verbose_name_plural}"
    return f"{owner._meta.verbose_name} {owner.uid}"


def _words(said: str) -> tuple[str, ...]:
    return tuple(_WORD.findall(text.normalised("NFKC", said).casefold()))


def _spaced(words: tuple[str, ...]) -> str:
    return f" {' '.join(words)} "


def _phrases(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    return set(zip(*(words[start:] for start in range(PHRASE_WORDS)), strict=False))
