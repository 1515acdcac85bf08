"""Finds the other records that say what a purged record said."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol, TypeVar

from django.apps import apps
from django.db import models

from memory import signals
from memory.access import viewers
from memory.core import text
from memory.core.redaction.values import is_odd, is_strong
from memory.models import Entry, Injection, Prompt, Revision
from memory.models.lookup import Identified
from memory.search import terms

# An entry, a prompt, or a row of a model that has an `Eraser`.
Erasable = Identified
Row = TypeVar("Row", bound=Identified)
# Two texts seldom share this many words in a row by chance.
PHRASE_WORDS = 4
# The most rows of one table that a report names.
MAX_NAMED_ROWS = 20

# The foreign keys by which a row with no id of its own is named.
_OWNER_FIELDS = ("entry", "transcript", "task", "rule")
_WORD = re.compile(rf"[{terms.UNSPACED}]|[^\W{terms.UNSPACED}]++")
_SENTENCE_END = re.compile(r"[.!?;:](?=\s)|[\n。！？]")
_PUNCTUATION = ".,;:?()[]{}<>\"'`"


class Wording:
    """Recognises some texts inside others, whatever their case, spacing and punctuation."""

    def __init__(self, texts: Collection[str]) -> None:
        self.wholes = {words for said in texts if (words := _words(said))}
        sentences = (_words(part) for said in texts for part in _SENTENCE_END.split(said))
        self.sentences = {_spaced(words) for words in sentences if len(words) > PHRASE_WORDS}
        self.phrases = [_phrases(words) for words in self.wholes if len(words) >= PHRASE_WORDS]
        pieces = {word.strip(_PUNCTUATION) for said in texts for word in said.split()}
        # A mark is a word that looks like a password. It shows a copy even in another sentence.
        self.marks = {
            word for word in pieces if is_strong(word) or (word in texts and is_odd(word))
        }
        self._vocabulary = {word for words in self.wholes for word in words}
        self._distinctive = [_spaced(words) for words in self.wholes if len("".join(words)) >= 8]

    def is_in(self, other: str, words: tuple[str, ...]) -> bool:
        """Return whether `other`, split into `words`, holds a whole text, a sentence or a mark.

        It also counts as a copy if half of the phrases of the shorter text are in the longer one.
        """
        if self._vocabulary.isdisjoint(words):
            return False
        if words in self.wholes or any(mark in other for mark in self.marks):
            return True
        spaced = _spaced(words)
        if any(whole in spaced for whole in self._distinctive):
            return True
        if len(self._vocabulary.intersection(words)) < PHRASE_WORDS:
            return False
        theirs = _phrases(words)
        return any(sentence in spaced for sentence in self.sentences) or any(
            2 * len(ours & theirs) >= max(min(len(ours), len(theirs)), 1) for ours in self.phrases
        )


@dataclass
class Copy:
    """A record that says what a purged one did, and can be erased with it."""

    row: Erasable
    # The only parts of it that need to go, such as some turns of a transcript.
    parts: Sequence[Any] = ()
    # Whether only the agent's answer to this prompt needs to go.
    is_answer: bool = False

    def __str__(self) -> str:
        name = f"{self.row._meta.verbose_name} {self.row.uid}"
        if self.is_answer:
            return f"the answer to {name}"
        if self.parts:
            return f"{text.count(len(self.parts), self.parts[0]._meta.verbose_name)} of {name}"
        return name

    @property
    def is_whole(self) -> bool:
        return not (self.parts or self.is_answer)

    @property
    def excerpt(self) -> str:
        source = self.parts[0] if self.parts else self.row
        said = getattr(source, "answer" if self.is_answer else "text", "")
        return text.shorten(text.one_line(said[:500]), 80)


class Eraser(Protocol[Row]):
    """How a purge treats the rows of an app's model. The app answers `erasers_requested`."""

    model: type[Row]

    def rows(self) -> models.QuerySet[Row]:
        """Return the rows that can be purged."""

    def texts(self, row: Row) -> set[str]:
        """Return the texts by which copies of a row are searched for."""

    def stored_since(self, row: Row) -> datetime:
        """Return the earliest time at which a backup may hold the row."""

    def originals(self, row: Row) -> list[str]:
        """Name the records and files from which the row came, and which a purge leaves."""

    def copies(self, rows: Collection[Erasable], wordings: Mapping[str, Wording]) -> list[Copy]:
        """Return the copies that this app knows of, for purged rows of any model."""

    def derived_entries(self) -> set[int]:
        """Return the keys of the entries that this app rewrites by itself after a purge."""

    def erase(self, rows: list[Row]) -> None:
        """Erase rows, inside the purge's transaction."""

    def erase_parts(self, parts: Sequence[Any]) -> list[str]:
        """Erase the `parts` of copies, and name the files that still hold them."""


def erasers() -> list[Eraser[Any]]:
    return signals.ask(signals.erasers_requested)


def eraser_of(row: Erasable) -> Eraser[Any]:
    """Return the eraser of a row that is neither an entry nor a prompt."""
    return next(eraser for eraser in erasers() if isinstance(row, eraser.model))


def texts_of(row: Erasable) -> set[str]:
    """Return what a row says, and for an entry all that it has ever said."""
    if not isinstance(row, Entry | Prompt):
        return eraser_of(row).texts(row)
    earlier = row.revisions.values_list("text", flat=True) if isinstance(row, Entry) else []
    # An empty text, as a wiki page may have, would be found in every other.
    return {words for words in (row.text, *earlier) if words.strip()}


def wording_of(row: Erasable) -> Wording:
    """Return the `Wording` of a row's texts, with an entry's reason and quote."""
    besides = {row.why, row.quote} - {""} if isinstance(row, Entry) else set()
    return Wording(texts_of(row) | besides)


def erasable(rows: Collection[Erasable]) -> list[Copy]:
    """Return the records that share the words of `rows`, or were merged with them."""
    wordings = {row.uid: wording_of(row) for row in rows}
    merged = _merged_with([row for row in rows if isinstance(row, Entry)])
    wordings |= {entry.uid: wording_of(entry) for entry in merged}
    revised = Revision.objects.in_bulk(list(rows_holding(Revision, wordings))).values()
    entries = {*rows_holding(Entry, wordings), *paraphrases(rows, Entry)}
    entries |= {revision.entry_id for revision in revised}
    prompts = {*rows_holding(Prompt, wordings, ["text"]), *paraphrases(rows, Prompt)}
    of_apps: list[Copy] = []
    for eraser in erasers():
        entries -= eraser.derived_entries()
        of_apps += eraser.copies(rows, wordings)
    whole: list[Erasable] = [
        *merged,
        *(e for _, e in sorted(Entry.objects.in_bulk(entries).items())),
    ]
    whole += Prompt.objects.in_bulk(prompts).values()
    whole += [copy.row for copy in of_apps if copy.is_whole]
    copies = [*map(Copy, dict.fromkeys(whole)), *(copy for copy in of_apps if not copy.is_whole)]
    answered = Prompt.objects.in_bulk(list(rows_holding(Prompt, wordings, ["answer"]))).values()
    copies += [Copy(prompt, is_answer=True) for prompt in answered if prompt not in whole]
    return [copy for copy in copies if copy.row not in rows]


def remaining(wordings: Mapping[str, Wording]) -> dict[str, list[str]]:
    """Name the rows of any table that still hold each wording, by the wording's key."""
    names: dict[str, list[str]] = {key: [] for key in wordings}
    for model in apps.get_models():
        # A purge has just searched the texts of messages, and erased those that it found.
        if model is Injection or (viewers.current() and not issubclass(model, viewers.Guarded)):
            continue
        found = rows_holding(model, wordings)
        for pk, row in model._default_manager.in_bulk(list(found)[:MAX_NAMED_ROWS]).items():
            for key in found[pk]:
                names[key].append(_name(row))
        if len(found) > MAX_NAMED_ROWS:
            more = f"{len(found) - MAX_NAMED_ROWS:,} more {model._meta.verbose_name_plural}"
            for key in set().union(*list(found.values())[MAX_NAMED_ROWS:]):
                names[key].append(more)
    return names


def _merged_with(entries: list[Entry]) -> list[Entry]:
    """Return the sources of these entries, and the entries into which they were merged."""
    found, latest = dict.fromkeys(entries), entries
    while latest:
        sources = models.Q(superseded_by__in=latest, superseded_by__revisions__action="merged")
        keepers = [entry.superseded_by_id for entry in latest if entry in entries]
        related = Entry.objects.filter(
            sources | models.Q(pk__in=keepers, revisions__action="merged")
        )
        new = [entry for entry in related.distinct().order_by("pk") if entry not in found]
        found |= dict.fromkeys(new)
        # Do not follow a merged entry to its other sources, which say something else.
        latest = [entry for entry in new if entry.pk not in keepers]
    return [entry for entry in found if entry not in entries]


def paraphrases(
    rows: Collection[Erasable], model: type[models.Model], session_field: str = "session_id"
) -> set[int]:
    """Return the keys of a model's rows that paraphrase one of `rows` in the same session.

    An agent notes what it was told in its own words, but keeps most of the long ones.
    """
    found = set()
    for row in rows:
        if isinstance(row, Entry | Prompt) and row.session_id:
            ours = _long_words(row.text)
            others = model._default_manager.filter(**{session_field: row.session_id})
            for pk, said in others.values_list("pk", "text").iterator():
                theirs = _long_words(said)
                paraphrase = theirs if isinstance(row, Prompt) else ours
                if len(ours & theirs) >= max(2, len(paraphrase) * 2 / 3):
                    found.add(pk)
    return found


def _long_words(said: str) -> set[str]:
    return {word for word in _words(said) if len(word) > 3 or not word.isascii()}


def rows_holding(
    model: type[models.Model], wordings: Mapping[str, Wording], columns: Collection[str] = ()
) -> dict[Any, set[str]]:
    """Map the primary key of each row that holds any of the wordings to those wordings' keys."""
    columns = columns or [
        column.name
        for column in model._meta.concrete_fields
        if isinstance(column, models.TextField | models.JSONField) or column.name == "title"
    ]
    found: dict[Any, set[str]] = defaultdict(set)
    rows = model._default_manager.values_list("pk", *columns).order_by("pk")
    for pk, *values in rows.iterator() if columns else ():
        for said in _strings(values):
            if keys := held_in(said, wordings):
                found[pk] |= keys
    return found


def held_in(said: str, wordings: Mapping[str, Wording]) -> set[str]:
    """Return the keys of the wordings that a text holds."""
    words = _words(said)
    return {key for key, wording in wordings.items() if wording.is_in(said, words)}


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str) and value:
        yield value


def _name(row: Any) -> str:
    """Name a row by its own id, or else by the id of the record that it belongs to."""
    owners = (getattr(row, name, None) for name in _OWNER_FIELDS)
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
