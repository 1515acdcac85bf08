"""Erases entries, prompts and other records for good, and reports where copies remain."""

import mmap
import re
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.db import DatabaseError, connection, models
from django.db.models.functions import Cast
from django.dispatch import Signal

from memory import kinds, signals
from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core import paths
from memory.core.errors import AisquareError
from memory.core.text import folded
from memory.entries import copies, permissions
from memory.entries.copies import Copy, Erasable
from memory.models import Entry, Prompt, Receipt, Revision
from memory.models.lookup import by_ref
from memory.projects import sent_texts
from memory.search import indexes
from memory.store import copies as backups
from memory.store import location
from memory.store.transactions import is_on_postgresql, writing

# A shorter quote may be part of a purged text by chance.
SHORTEST_QUOTE = 12
SEARCH_CAVEAT = (
    "The store was searched for the same sentences and phrases, and its known backups for the same "
    "text. A copy in other words, or in a file that you moved, is not found."
)


@dataclass(frozen=True)
class PurgeResult:
    """The id of an erased record, and a description of each copy that remains."""

    uid: str
    copies: list[str]


def find(ref: str) -> Erasable:
    """Return the entry, prompt or other erasable record that an id names."""
    found: list[Erasable] = []
    of_apps = [eraser.rows() for eraser in copies.erasers()]
    for rows in (Entry.objects.all(), Prompt.objects.all(), *of_apps):
        try:
            found.append(by_ref(rows, ref, "aisquare context list"))
        except AisquareError as problem:
            if problem.code != "not_found":
                raise
    if len(found) > 1:
        message = f"{ref!r} fits both {found[0].uid} and {found[1].uid}. Type more of the id."
        raise AisquareError("ambiguous_id", message, ref)
    if not found:
        message = f"No entry or prompt has the id {ref!r}. See `aisquare context list` or `log`."
        raise AisquareError("not_found", message, ref)
    return found[0]


def erasable_copies(actor: Actor, rows: list[Erasable]) -> list[Copy]:
    """Return the copies that the actor may erase with `rows`, which never include a teammate's."""
    if not viewers.is_guest():
        signals.copies_searching.send(Entry, actor=actor)
    return [copy for copy in copies.erasable(rows) if _may_offer(actor, copy.row)]


def purge(
    actor: Actor,
    rows: list[Erasable],
    also: Sequence[Copy] = (),
    check: Callable[[], object] | None = None,
) -> list[PurgeResult]:
    """Erase rows, and the copies in `also`. Give a result for each record that was erased.

    Call outside any transaction: SQLite rewrites its file only then. `check` runs first inside the
    write, and may raise to stop it.
    """
    actor.require_person("purge")
    rows = list(dict.fromkeys([*rows, *(copy.row for copy in also if copy.is_whole)]))
    entries = [row for row in rows if isinstance(row, Entry)]
    for entry in entries:
        permissions.check_purge(actor, entry)
        kinds.of(entry).check_change(entry)
    texts = {row.uid: copies.texts_of(row) for row in rows}
    wordings = {row.uid: copies.wording_of(row) for row in rows}
    elsewhere = {row.uid: _on_other_machines(row) for row in rows}
    with writing():
        if check:
            check()
        permissions.note(actor, entries, "purged")
        own_files = []
        for eraser in copies.erasers():
            partial = (copy for copy in also if isinstance(copy.row, eraser.model))
            own_files += eraser.erase_parts([part for copy in partial for part in copy.parts])
        answered = [copy.row.pk for copy in also if copy.is_answer]
        erase_answers(Prompt.objects.filter(pk__in=answered))
        known = erase_with_quotes(rows)
    unscrubbed = scrub()
    # A hook chooses its text before it waits for the lock, so it may have recorded one since.
    if late := _messages_holding(wordings):
        with writing():
            sent_texts.erase(late)
        unscrubbed = scrub()
    leftovers = own_files + unscrubbed
    signals.entries_touched.send(Entry)
    held, results = copies.remaining(wordings), []
    for row in rows:
        names = held[row.uid]
        # A guest must not learn the names of the server's files.
        if not viewers.is_guest():
            names += known[row.uid] + _in_files(row, texts[row.uid] | wordings[row.uid].marks)
            names += leftovers
        results.append(PurgeResult(row.uid, list(dict.fromkeys(names + elsewhere[row.uid]))))
    return results


def erase_answers(prompts: models.QuerySet[Prompt]) -> None:
    """Erase the agent's answers to these prompts. Call inside the purge's transaction."""
    sent_texts.erase_quoting(sessions=set(prompts.values_list("session_id", flat=True)))
    prompts.update(answer="")


def still_stored(declined: Sequence[Copy]) -> list[Copy]:
    """Return those of the declined copies that the purge did not erase anyway."""

    def is_there(copy: Copy) -> bool:
        if copy.is_answer:
            return Prompt.objects.filter(pk=copy.row.pk).exclude(answer="").exists()
        rows: Sequence[models.Model] = copy.parts or [copy.row]
        return type(rows[0])._default_manager.filter(pk__in=[row.pk for row in rows]).exists()

    return list(filter(is_there, declined))


def _may_offer(actor: Actor, row: Erasable) -> bool:
    if not isinstance(row, Entry):
        return True
    is_own = not row.teammate and row.owner_id == actor.user_id
    return is_own and rights.allows(actor, Capability.DELETE, row.project_id)


def _on_other_machines(row: Erasable) -> list[str]:
    """Name the other machines that hold an entry. Sync purges their stores, but no backups."""
    if not isinstance(row, Entry):
        return []
    whose = "teammates'" if row.project_id else "your other"
    machines = f"{whose} machines until they sync, and any backup or export made on them"
    if urls := signals.ask(signals.servers_requested, entry=row):
        return [*(f"{url} until you sync, and that server's backups" for url in urls), machines]
    if rights.is_team() and not row.local:
        return ["the server's backups", machines] if viewers.is_guest() else [machines]
    return []


def erase_with_quotes(rows: Sequence[Erasable], scope: str = "") -> dict[str, list[str]]:
    """Erase rows and every quote of them. Return the known copies of each, by its id.

    With `scope`, quotes are erased only in that pool. Call `scrub` afterwards.
    """
    texts = {row.uid: copies.texts_of(row) for row in rows}
    with writing():
        _erase_quotes(set().union(*texts.values()), scope=scope)
        # A message may also have had the words from a record that stays, such as an event.
        sent_texts.erase(_messages_holding({row.uid: copies.wording_of(row) for row in rows}))
        left = {
            row.uid: _copies_reported_by(signals.record_purging, row=row, texts=texts[row.uid])
            for row in rows
        }
        return {uid: names + left[uid] for uid, names in _erase(list(rows)).items()}


def erase_all(rows: models.QuerySet[Any], scope: str = "") -> int:
    """Erase rows from this machine only, and return how many. Call `scrub` afterwards.

    The queryset is read under the write lock, so that an entry which was just pinned stays.
    """
    with writing():
        chosen = list(rows)
        said = defaultdict(set)
        for row in chosen:
            if isinstance(row, Entry | Prompt):
                said[row.session_id].add(row.text)
        # Erase quotes only in each row's session: the same words from a later one have not expired.
        for session_id, texts in said.items():
            _erase_quotes(texts, session_id, scope)
        entries = [row for row in chosen if isinstance(row, Entry)]
        signals.entries_expiring.send(Entry, entries=entries)
        return len(_erase(chosen))


def _erase(rows: list[Erasable]) -> dict[str, list[str]]:
    """Delete rows. Return the copies that other apps know of, by each row's id."""
    known: dict[str, list[str]] = {row.uid: [] for row in rows}
    for eraser in copies.erasers():
        if own := [row for row in rows if isinstance(row, eraser.model)]:
            eraser.erase(own)
    if entries := [row for row in rows if isinstance(row, Entry)]:
        indexes.of_entries().erase([entry.pk for entry in entries])
    for entry in entries:
        with viewers.every_row():
            known[entry.uid] = _copies_reported_by(signals.entry_purging, entry=entry)
    sent_texts.erase_quoting(
        entries=[entry.uid for entry in entries],
        sessions={row.session_id for row in rows if isinstance(row, Prompt)},
    )
    for model in (Entry, Prompt):
        model.objects.filter(pk__in=[row.pk for row in rows if isinstance(row, model)]).delete()
    with viewers.every_row():
        Receipt.objects.all().delete()
    return known


def _messages_holding(wordings: dict[str, copies.Wording]) -> list[int]:
    return sent_texts.holding(lambda said: bool(copies.held_in(said, wordings)))


def _copies_reported_by(signal: Signal, **arguments: Any) -> list[str]:
    """Send a signal, and return the copies that its receivers name, in a fixed order."""
    return sorted(signals.ask(signal, **arguments))


def _erase_quotes(texts: Collection[str], session_id: str | None = None, scope: str = "") -> None:
    """Erase every stored quote of these texts, perhaps only in one session or one pool."""
    purged = {_bare_words(words) for words in texts}

    def is_purged(quote: str) -> bool:
        letters = _bare_words(quote)
        return any(_overlap(letters, words) for words in purged)

    signals.quotes_erasing.send(Entry, is_purged=is_purged, session_id=session_id, scope=scope)
    entries = Entry.objects.exclude(quote="")
    # Our PostgreSQL tables keep JSON as text, which has no operator for keys.
    as_text = Revision.objects.alias(written=Cast("attributes", models.TextField()))
    revisions = as_text.filter(written__contains='"quote":')
    if session_id is not None:
        entries = entries.filter(session_id=session_id)
        revisions = revisions.filter(session_id=session_id)
    if scope:
        entries, revisions = entries.filter(scope=scope), revisions.filter(entry__scope=scope)
    quoting = [uid for uid, quote in entries.values_list("uid", "quote") if is_purged(quote)]
    Entry.objects.filter(uid__in=quoting).update(quote="")
    sent_texts.erase_quoting(entries=quoting)
    for pk, attributes in list(revisions.values_list("pk", "attributes")):
        if is_purged(attributes.pop("quote")):
            Revision.objects.filter(pk=pk).update(attributes=attributes)


def _bare_words(words: str) -> str:
    """Drop case and punctuation, which a lesson tidies when it quotes a prompt."""
    return " ".join(re.findall(r"\w+", folded(words))) or words


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return shorter == longer or (len(shorter) >= SHORTEST_QUOTE and shorter in longer)


def scrub() -> list[str]:
    """Rewrite the store without its free pages, and name what may still hold erased text."""
    if is_on_postgresql():
        return _scrub_postgresql()
    try:
        connection.connection.execute("VACUUM")
        busy = connection.connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
    except sqlite3.OperationalError:
        busy = True
    if busy:
        return [f"unused pages of {paths.database()}, which was in use; the next purge clears them"]
    return []


def _scrub_postgresql() -> list[str]:
    """Run a plain VACUUM. VACUUM FULL would stop the team, and still miss the log and replicas."""
    if not connection.in_atomic_block:
        with suppress(DatabaseError), connection.cursor() as cursor:
            cursor.execute("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON)")
    return [
        f"the files of {location.name()}, where no query finds it: free space until VACUUM FULL, "
        "the write-ahead log, and any replica or dump"
    ]


def _in_files(row: Erasable, texts: set[str]) -> list[str]:
    """Name the backups and other files that hold a row's texts."""
    files = [*backups.present(), paths.predecessor_database()]
    names = [str(file) for file in files if _file_holds(file, texts)]
    if isinstance(row, Entry | Prompt):
        since, originals = row.created_at, _originals(row)
    else:
        eraser = copies.eraser_of(row)
        since, originals = eraser.stored_since(row), eraser.originals(row)
    names += [f"the backup that was at {file}, if it still exists" for file in backups.away(since)]
    return names + originals


def _originals(row: Entry | Prompt) -> list[str]:
    names = []
    if isinstance(row, Entry) and row.origin:
        names.append(f"{row.origin}, from which it was imported")
    if row.session_id:
        names.append(f"the agent's own transcript of session {row.session_id}")
    return names


def _file_holds(file: Path, texts: set[str]) -> bool:
    """Search a file for short pieces of the texts, since SQLite spreads a long text over pages."""
    pieces = {piece for text in texts for piece in (text[:40].encode(), text[-40:].encode())}
    try:
        with (
            file.open("rb") as opened,
            closing(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)) as data,
        ):
            return any(data.find(piece) >= 0 for piece in pieces)
    except (OSError, ValueError):
        return False
