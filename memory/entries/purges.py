"""Erasing for good, and saying where a copy is left."""

import sqlite3
from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import DatabaseError, connection, models
from django.utils.module_loading import import_string

from memory.access import rights, viewers
from memory.access.actors import Actor
from memory.access.roles import Capability
from memory.core import paths
from memory.core.errors import AisquareError
from memory.entries import copies, permissions
from memory.entries.copies import Copy, Erasable
from memory.models import Entry, Prompt, Receipt
from memory.models.lookup import by_ref
from memory.playbook import erasure
from memory.rules import policies
from memory.search import indexes
from memory.store import copies as backups
from memory.store import location
from memory.store.transactions import is_on_postgresql, writing
from memory.sync import links
from memory.sync.models import Synced
from memory.transcripts.models import Transcript

CHECKED = (
    "The store was searched for the same sentences and phrases, and its known backups for the same "
    "text. A copy in other words, or in a file that you moved, is not found."
)


@dataclass(frozen=True)
class PurgeResult:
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


def offered(actor: Actor, rows: list[Erasable]) -> list[Copy]:
    """The copies that can be erased with `rows`. A teammate's entry is only ever named."""
    if not viewers.is_guest():
        import_string(settings.AISQUARE_READ_SESSIONS)(actor.user_id)
    return [copy for copy in copies.erasable(rows) if _may_offer(actor, copy.row)]


def purge(actor: Actor, rows: list[Erasable], also: Sequence[Copy] = ()) -> list[PurgeResult]:
    """Erase rows, and the copies in `also`. Give a result for each record that was erased.

    Call outside any transaction: SQLite rewrites its file only then.
    """
    from memory.transcripts.erasure import erase_turns

    actor.require_person("purge")
    rows = list(dict.fromkeys([*rows, *(copy.row for copy in also if copy.is_whole)]))
    entries = [row for row in rows if isinstance(row, Entry)]
    for entry in entries:
        permissions.check_purge(actor, entry)
        policies.guard(entry)
    texts = {row.uid: copies.texts_of(row) for row in rows}
    wordings = {row.uid: copies.wording_of(row) for row in rows}
    elsewhere = {row.uid: _on_other_machines(row) for row in rows}
    with writing():
        permissions.note(actor, entries, "purged")
        own_files = erase_turns([turn for copy in also for turn in copy.turns])
        answered = [copy.row.pk for copy in also if copy.is_answer]
        Prompt.objects.filter(pk__in=answered).update(answer="")
        known = erase_with_quotes(rows)
    leftovers = own_files + scrub()
    links.after_write()
    held, results = copies.remaining(wordings), []
    for row in rows:
        names = held[row.uid]
        # The server's files are not a guest's to hear of.
        if not viewers.is_guest():
            names += known[row.uid] + _in_files(row, texts[row.uid] | wordings[row.uid].marks)
            names += leftovers
        results.append(PurgeResult(row.uid, list(dict.fromkeys(names + elsewhere[row.uid]))))
    return results


def still_there(declined: Sequence[Copy]) -> list[Copy]:
    """The copies that a purge did not take along by itself."""

    def is_there(copy: Copy) -> bool:
        if copy.is_answer:
            return Prompt.objects.filter(pk=copy.row.pk).exclude(answer="").exists()
        rows: Sequence[models.Model] = copy.turns or [copy.row]
        return type(rows[0])._default_manager.filter(pk__in=[row.pk for row in rows]).exists()

    return list(filter(is_there, declined))


def _may_offer(actor: Actor, row: Erasable) -> bool:
    if not isinstance(row, Entry):
        return True
    is_own = not row.teammate and row.owner_id == actor.user_id
    return is_own and rights.allows(actor, Capability.DELETE, row.project_id)


def _on_other_machines(row: Erasable) -> list[str]:
    """A purge reaches their stores as they sync, and never their backups."""
    if not isinstance(row, Entry):
        return []
    whose = "teammates'" if row.project_id else "your other"
    machines = f"{whose} machines until they sync, and any backup or export made on them"
    if urls := Synced.objects.filter(entry=row).values_list("replica__url", flat=True):
        return [*(f"{url} until you sync, and that server's backups" for url in urls), machines]
    if rights.is_team() and not row.local:
        return ["the server's backups"] * viewers.is_guest() + [machines]
    return []


def erase_with_quotes(rows: Sequence[Erasable], scope: str = "") -> dict[str, list[str]]:
    """Gives, by id, the copies that are known of. `scrub` must follow.

    With `scope`, quotes are erased only from the evidence in that pool.
    """
    from memory.transcripts.erasure import before_purge

    texts = {row.uid: copies.texts_of(row) for row in rows}
    with writing():
        erasure.erase_quotes(set().union(*texts.values()), scope=scope)
        in_transcripts = {row.uid: before_purge(row, texts[row.uid]) for row in rows}
        return {uid: names + in_transcripts[uid] for uid, names in _erase(list(rows)).items()}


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
            erasure.erase_quotes(texts, session_id, scope)
        # This machine's housekeeping is no purge for the whole team.
        Synced.objects.filter(entry__in=[row for row in chosen if isinstance(row, Entry)]).delete()
        return len(_erase(chosen))


def _erase(rows: list[Erasable]) -> dict[str, list[str]]:
    """Gives, by id, the copies that other apps know of."""
    known: dict[str, list[str]] = {row.uid: [] for row in rows}
    if transcripts := [row for row in rows if isinstance(row, Transcript)]:
        from memory.transcripts.erasure import erase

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


def _in_files(row: Erasable, texts: set[str]) -> list[str]:
    files = [*backups.present(), paths.predecessor_database()]
    names = [str(file) for file in files if _file_holds(file, texts)]
    since = row.started_at if isinstance(row, Transcript) else row.created_at
    names += [f"the backup that was at {file}, if it still exists" for file in backups.away(since)]
    if isinstance(row, Entry) and row.origin:
        names.append(f"{row.origin}, from which it was imported")
    if isinstance(row, Transcript):
        prompts = Prompt.objects.filter(session_id=row.session_id).values_list("uid", flat=True)
        names += [*(f"prompt {uid}" for uid in prompts[:20]), f"{row.path}, the agent's own file"]
    elif row.session_id:
        names.append(f"the agent's own transcript of session {row.session_id}")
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
