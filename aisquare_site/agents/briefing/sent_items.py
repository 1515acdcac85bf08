"""Looks up what the items of an `Injection` said when they were sent.

An item stores no words, so that a purge leaves no copy. They come from revisions, which a purge
erases with their entry.
"""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from django.db.models import OuterRef, Subquery

from bus.models import Event, Task
from memory.core import text, truncation
from memory.models import Entry, Injection, Revision

PURGED = "(purged)"
START_BYTES = 200
NOT_KEPT = "Its exact text is not kept: it is old, or it quoted something that was erased."


def items_of(sent: Injection) -> list[dict[str, Any]]:
    """Return its items, each with the `text` that it had then and whether that has `changed`."""
    uids = [item["id"] for item in sent.items]
    words = _of_entries(uids, sent.created_at) | _of_tasks(uids, sent.created_at)
    events = Event.objects.select_related("task").in_bulk(uids, field_name="uid")
    words |= {uid: (event.text,) * 2 for uid, event in events.items()}
    items = []
    for item in sent.items:
        then, now = words.get(item["id"], (None, None))
        about = {"headline": events[item["id"]].headline} if item["id"] in events else {}
        items.append(item | about | {"text": then, "changed": then != now})
    return items


def label(item: dict[str, Any], max_bytes: int = START_BYTES) -> str:
    """Return the start of an item's text, or the command that shows an item that has none."""
    if item["text"] is None:
        return PURGED if truncation.command_for(item["id"]) else item.get("rest", "")
    start = text.shorten(text.one_line(item["text"][: max_bytes * 4]), max_bytes)
    return f"{start} (changed since)" if item["changed"] else start


def exact_lines(sent: Injection) -> Iterator[str]:
    """Yield the text that was sent, for a terminal, or the reason that there is none."""
    if not sent.text:
        yield f"  {NOT_KEPT}"
        return
    yield "  As sent:"
    yield from (f"  | {line}" for line in sent.text.split("\n"))


def _of_entries(uids: Iterable[str], moment: datetime) -> dict[str, tuple[str, str]]:
    """Map each entry's id to its words at that moment and now."""
    earlier = Revision.objects.filter(entry=OuterRef("pk"), created_at__lte=moment)
    # An overruled version came from another machine, and never was the entry here.
    latest = earlier.exclude(action="overruled").order_by("-number").values("pk")[:1]
    entries = list(Entry.objects.filter(uid__in=uids).annotate(then=Subquery(latest)))
    revisions = Revision.objects.in_bulk([entry.then for entry in entries if entry.then])
    return {entry.uid: (revisions.get(entry.then, entry).words, entry.words) for entry in entries}


def _of_tasks(uids: Iterable[str], moment: datetime) -> dict[str, tuple[str, str]]:
    """Map each task's id to its title at that moment and now."""
    earlier = Event.objects.filter(task=OuterRef("pk"), created_at__lte=moment).exclude(title="")
    titled = Task.objects.filter(uid__in=uids).annotate(
        then=Subquery(earlier.order_by("-seq").values("title")[:1])
    )
    return {task.uid: (task.then or task.title, task.title) for task in titled}
