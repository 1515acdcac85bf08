"""Keeps a history short, by archiving its older entries and writing one summary of them."""

from itertools import starmap
from typing import Any

from django.db.models import Q, QuerySet

from memory.access import viewers
from memory.access.actors import JOB, Actor, ActorKind
from memory.core import text
from memory.entries import storage
from memory.histories import digest, names
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet
from memory.models.prepared import Prepared, Slot
from memory.search import indexes

SOURCE = "condensed"
CONDENSER = Actor(ActorKind.SYSTEM, SOURCE)
LIMIT_BYTES = 12_000
# Well under the limit, so that condensing is rare.
KEPT_BYTES = 6_000
SUMMARY_BYTES = 2_000
SUMMARISED = 1_000


def _put_away(entries: list[Entry]) -> None:
    """Archive entries for their age. They keep `updated_at`, which readers see as their date."""
    for entry in entries:
        entry.status, entry.aged = Status.ARCHIVED, True
    if entries:
        storage.update_together(JOB, entries, "aged")


def after_write(entry: Entry) -> None:
    """Condense the entry's history if it is too long. Call in the transaction of the write."""
    if not entry.keeper or entry.source == SOURCE:
        return
    # This runs for every finished task and the history is seldom long, so read only the words.
    said = _current_words.tuples(scope=entry.scope, keeper=entry.keeper)
    is_long = text.size("".join(starmap(Entry.words_of, said))) > LIMIT_BYTES
    if is_long:
        current = _current(entry.scope, entry.keeper).exclude(source=SOURCE)
        room, older = KEPT_BYTES, []
        for number, one in enumerate(current.order_by("-updated_at", "-pk")):
            if (room := room - text.size(one.words)) < 0 and number:
                older.append(one)
        _put_away(older)
    # An entry that was edited, removed or restored may be quoted in the summary.
    if is_long or entry.revision > 1:
        _summarise(_history_of(entry), entry)


def _current(scope: str | Slot, keeper: str | Slot) -> EntryQuerySet:
    return Entry.objects.filter(scope=scope, keeper=keeper, keeper__gt="", pinned=False).active()


@Prepared
def _current_words() -> QuerySet[Entry, Any]:
    return _current(Slot("scope"), Slot("keeper")).values_list("title", "text", "why")


def before_purge(entry: Entry) -> None:
    """Write the summary anew without this entry, since its revisions may quote the entry too."""
    if entry.keeper and entry.source != SOURCE:
        summaries = _history_of(entry).filter(source=SOURCE)
        indexes.of_entries().erase(list(summaries.values_list("pk", flat=True)))
        summaries.delete()
        # The purge deletes the row later, so keep it out of the new summary meanwhile.
        Entry.objects.filter(pk=entry.pk).update(aged=False)
        _summarise(_history_of(entry), entry)


def _history_of(entry: Entry) -> EntryQuerySet:
    # `keeper__gt` lets SQLite use the partial index.
    return Entry.objects.filter(scope=entry.scope, keeper=entry.keeper, keeper__gt="")


def _summarise(history: EntryQuerySet, like: Entry) -> None:
    """Save, update or remove the summary of a history's archived entries."""
    # A summary of local entries belongs to the writer, so it must not quote another user's.
    viewer = viewers.current()
    history = history.filter(Q(local=False) | Q(owner=viewer.user_id if viewer else like.owner_id))
    # Leave out the tasks of a role: all its sessions read the summary, but only one did each task.
    by_role = Q(task_uid__gt="", author__iendswith=f" {like.keeper}")
    older = history.filter(aged=True).exclude(by_role).order_by("-updated_at", "-pk")
    summary = history.filter(source=SOURCE).exclude(status=Status.DELETED).first()
    needed = ("title", "is_warning", "text", "why", "local", "updated_at")
    if not (quoted := list(older.only(*needed)[:SUMMARISED])):
        if summary:
            summary.status = Status.DELETED
            storage.update(CONDENSER, summary, "removed")
        return
    heading = (
        f"Condensed from {text.count(older.count(), 'earlier entry', 'earlier entries')}, up to "
        f"{quoted[0].updated_at:%Y-%m-%d}; `aisquare context search` finds them whole."
    )
    lines = digest.choose([one.words for one in quoted], SUMMARY_BYTES - text.size(heading))
    words = "\n- ".join([heading, *lines])
    if summary and summary.text == words:
        return
    summary = summary or Entry(
        owner_id=like.owner_id,
        project_id=like.project_id,
        kind=Kind.HISTORY,
        tags=[names.TAG + like.keeper],
        source=SOURCE,
    )
    summary.text, summary.local = words, any(one.local for one in quoted)
    storage.sign(storage.normalise(summary), CONDENSER)
    if summary.pk:
        storage.update(CONDENSER, summary, "condensed")
    else:
        storage.insert(CONDENSER, [EntryWrite(summary)])
