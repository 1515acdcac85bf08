"""Keeping a history short. Its older entries are archived, and one summary stands for them."""

from memory.accounts.actors import Actor, ActorKind
from memory.core import text
from memory.entries import ageing, saving
from memory.histories import digest, names
from memory.models import Entry, Kind, Status
from memory.models.entries import EntryQuerySet
from memory.search import indexes

SOURCE = "condensed"
CONDENSER = Actor(ActorKind.SYSTEM, SOURCE)
LIMIT_BYTES = 12_000
# Well under the limit, so that condensing is rare.
KEPT_BYTES = 6_000
SUMMARY_BYTES = 2_000
SUMMARISED = 1_000


def after_write(entry: Entry) -> None:
    """Call inside the transaction that added or changed the entry, whatever its kind."""
    if not entry.keeper or entry.source == SOURCE:
        return
    history = _history_of(entry)
    current = history.active().filter(pinned=False).order_by("-updated_at", "-pk")
    # Every finished task asks, and few find it long, so only the words are read.
    words = current.only("title", "text", "why")
    is_long = sum(text.size(one.words) for one in words) > LIMIT_BYTES
    if is_long:
        room, originals = KEPT_BYTES, [one for one in current if one.source != SOURCE]
        for one in originals:
            if (room := room - text.size(one.words)) < 0 and one is not originals[0]:
                ageing.put_away(one)
    # An entry that was edited, removed or restored may be quoted in the summary.
    if is_long or entry.revision > 1:
        _summarise(history, entry)


def before_purge(entry: Entry) -> list[str]:
    """The summary's revisions may quote the entry too, so the summary is made anew."""
    if entry.keeper and entry.source != SOURCE:
        summaries = _history_of(entry).filter(source=SOURCE)
        indexes.of_entries().erase(list(summaries.values_list("pk", flat=True)))
        summaries.delete()
        # Its row lasts until the purge has dealt with every entry.
        Entry.objects.filter(pk=entry.pk).update(aged=False)
        _summarise(_history_of(entry), entry)
    return []


def _history_of(entry: Entry) -> EntryQuerySet:
    # `keeper__gt` lets SQLite use the partial index.
    return Entry.objects.filter(scope=entry.scope, keeper=entry.keeper, keeper__gt="")


def _summarise(history: EntryQuerySet, like: Entry) -> None:
    older = history.filter(aged=True).order_by("-updated_at", "-pk")
    summary = history.filter(source=SOURCE).exclude(status=Status.DELETED).first()
    if not (quoted := list(older[:SUMMARISED])):
        if summary:
            summary.status = Status.DELETED
            saving.update(CONDENSER, summary, "removed")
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
    saving.sign(saving.normalise(summary), CONDENSER)
    if summary.pk:
        saving.update(CONDENSER, summary, "condensed")
    else:
        saving.insert(CONDENSER, [summary])
