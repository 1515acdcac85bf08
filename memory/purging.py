"""Erasing for good, and saying where a copy is left."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.apps import apps
from django.conf import settings
from django.db import DatabaseError, connection, models
from django.utils.module_loading import import_string

from memory import links
from memory.accounts import viewers
from memory.accounts.actors import Actor
from memory.core import paths
from memory.core.errors import AisquareError
from memory.entries import permitting
from memory.models import Entry, Prompt, Receipt, Revision, Synced, Transcript
from memory.models.lookup import Identified, by_ref
from memory.playbook import forgetting
from memory.rules import policies
from memory.search import indexes
from memory.store import copies as backups
from memory.store import location
from memory.store.transactions import is_on_postgresql, writing

Erasable = Entry | Prompt | Transcript


@dataclass(frozen=True)
class Purged:
    uid: str
    copies: list[str]


def find(ref: str) -> Erasable:
    """The entry, prompt or transcript that an id names."""
    found: list[Erasable] = []
    for rows in (
        Entry.objects.all(),
        Prompt.objects.all(),
        Transcript.objects.filter(purged=False),
    ):
        try:
            found.append(by_ref(rows, ref, "aisquare context list"))  # type: ignore[arg-type]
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


def purge(actor: Actor, rows: list[Erasable]) -> list[Purged]:
    """Call outside any transaction: SQLite rewrites its file only then."""
    actor.require_person("purge")
    entries = [row for row in rows if isinstance(row, Entry)]
    for entry in entries:
        permitting.check_purge(actor, entry)
        policies.guard(entry)
    texts = {row.uid: _texts_of(row) for row in rows}
    with writing():
        permitting.note(actor, entries, "purged")
        known = erase_with_quotes(rows)
    leftovers = scrub()
    links.after_write()
    if viewers.is_guest():
        # The server's files are not theirs to hear of.
        held = {
            uid: [name for t in said for name in _rows_holding(t)] for uid, said in texts.items()
        }
        return [Purged(uid, list(dict.fromkeys(names))) for uid, names in held.items()]
    return [
        Purged(row.uid, _copies(row, texts[row.uid], known[row.uid]) + leftovers) for row in rows
    ]


def erase_with_quotes(rows: Sequence[Erasable], scope: str = "") -> dict[str, list[str]]:
    """Gives, by id, the copies that are known of. `scrub` must follow.

    With `scope`, quotes are erased only from the evidence in that pool.
    """
    from memory.transcripts.forgetting import before_purge

    texts = {row.uid: _texts_of(row) for row in rows}
    with writing():
        forgetting.erase_quotes(set().union(*texts.values()), scope=scope)
        in_transcripts = {row.uid: before_purge(row, texts[row.uid]) for row in rows}
        return {uid: copies + in_transcripts[uid] for uid, copies in _erase(list(rows)).items()}


def erase_all(rows: models.QuerySet[Any], scope: str = "") -> int:
    """They are chosen under the lock, so that one pinned just now stays. `scrub` must follow."""
    with writing():
        chosen = list(rows)
        said = defaultdict(set)
        for row in chosen:
            if not isinstance(row, Transcript):
                said[row.session_id].add(row.text)
        # The same words from a later session have not expired.
        for session_id, texts in said.items():
            forgetting.erase_quotes(texts, session_id, scope)
        # This machine's housekeeping is no purge for the whole team.
        Synced.objects.filter(entry__in=[row for row in chosen if isinstance(row, Entry)]).delete()
        return len(_erase(chosen))


def _erase(rows: list[Erasable]) -> dict[str, list[str]]:
    """Gives, by id, the copies that other apps know of."""
    known: dict[str, list[str]] = {row.uid: [] for row in rows}
    if transcripts := [row for row in rows if isinstance(row, Transcript)]:
        from memory.transcripts.forgetting import erase

        erase(transcripts)
    if entries := [row for row in rows if isinstance(row, Entry)]:
        indexes.of_entries().erase([entry.pk for entry in entries])
    for entry in entries:
        for listener in settings.AISQUARE_BEFORE_PURGE:
            with viewers.every_row():
                known[entry.uid] += import_string(listener)(entry)
    for model in (Entry, Prompt):
        model.objects.filter(pk__in=[row.pk for row in rows if isinstance(row, model)]).delete()
    with viewers.every_row():
        Receipt.objects.all().delete()
    return known


def _texts_of(row: Erasable) -> set[str]:
    if isinstance(row, Transcript):
        # These stand for the rest, in the search for copies.
        typed = row.turns.filter(voice="user").order_by("number").values_list("text", flat=True)
        return {said for said in typed[:3] if len(said) > 20}
    earlier = row.revisions.values_list("text", flat=True) if isinstance(row, Entry) else []
    # A wiki page may be empty, and every text holds that.
    return {words for words in (row.text, *earlier) if words.strip()}


def scrub() -> list[str]:
    """Rewrite the file without its free pages, then empty the write-ahead log."""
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
    """VACUUM FULL would stop the whole team, and still not reach the log or a replica."""
    if not connection.in_atomic_block:
        with suppress(DatabaseError), connection.cursor() as cursor:
            cursor.execute("VACUUM (SKIP_LOCKED, INDEX_CLEANUP ON)")
    return [
        f"the files of {location.name()}, where no query finds it: free space until VACUUM FULL, "
        "the write-ahead log, and any replica or dump"
    ]


def _copies(row: Erasable, texts: set[str], known: list[str]) -> list[str]:
    copies = [name for text in texts for name in _rows_holding(text)] + known
    files = [*backups.present(), paths.predecessor_database()]
    copies += [str(file) for file in files if _file_holds(file, texts)]
    since = row.started_at if isinstance(row, Transcript) else row.created_at
    copies += [f"the backup that was at {file}, if it still exists" for file in backups.away(since)]
    if isinstance(row, Entry) and row.origin:
        copies.append(f"{row.origin}, from which it was imported")
    if isinstance(row, Transcript):
        prompts = Prompt.objects.filter(session_id=row.session_id).values_list("uid", flat=True)
        copies += [*(f"prompt {uid}" for uid in prompts[:20]), f"{row.path}, the agent's own file"]
    elif row.session_id:
        copies.append(f"the agent's own transcript of session {row.session_id}")
    return list(dict.fromkeys(copies))


def _rows_holding(text: str) -> list[str]:
    needle = text[:2_000]
    revised = Revision.objects.filter(text__contains=needle).values_list("entry__uid", flat=True)
    names = [f"entry {uid}" for uid in revised[:20]]
    for model in apps.get_models():
        if issubclass(model, Identified):
            holds = models.Q()
            for field in model._meta.fields:
                if isinstance(field, models.TextField) or field.name == "title":
                    holds |= models.Q(**{f"{field.name}__contains": needle})
            uids = model._default_manager.filter(holds).values_list("uid", flat=True)
            names += [f"{model._meta.verbose_name} {uid}" for uid in uids[:20]]
    return names


def _file_holds(file: Path, texts: set[str]) -> bool:
    """Looks for short pieces, since SQLite spreads a long text over pages."""
    import mmap

    pieces = {piece for text in texts for piece in (text[:40].encode(), text[-40:].encode())}
    try:
        with (
            file.open("rb") as opened,
            closing(mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ)) as data,
        ):
            return any(data.find(piece) >= 0 for piece in pieces)
    except (OSError, ValueError):
        return False
