"""Reads a memosq database into the activity log."""

from datetime import UTC, datetime, timedelta

from aisquare_site.transfer.importers import databases
from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    SourceContents,
)
from aisquare_site.transfer.importers.rows import SourceRow, stamp
from memory.access.actors import ActorKind
from memory.core import limits, timezones
from memory.entries import creation
from memory.exchange.records import Record
from memory.models import Kind, Pool

TABLE = "memory_entries"
FILES = ("memory.db", ".openmemory/memory.db")
SAID = ("agent", "action", "summary", "files", "decision", "outcome", "tags")
# What its hooks logged by themselves.
AUTOMATIC = ("committed", "user_prompt")
# The same row within this time is one event that was logged twice.
ECHO = timedelta(minutes=1)


def recognises(run: ImportRun) -> bool:
    return bool(databases.find(run, TABLE, *FILES))


def read(run: ImportRun) -> SourceContents:
    items, last = [], dict[tuple[str, ...], datetime | None]()
    for row in databases.read(run, [TABLE], *FILES)[TABLE]:
        # Its times are local, and name no zone.
        when, said = (
            row.time("timestamp", timezones.local() or UTC),
            tuple(row[name] for name in SAID),
        )
        if reason := _noise(row, when, last.get(said)):
            run.report.skip("entry", row["summary"], reason)
        else:
            items.append(_item(row, when))
            last[said] = when
    return SourceContents(items)


def _noise(row: SourceRow, when: datetime | None, last: datetime | None) -> str:
    if (row["agent"], row["action"]) == ("openmemory", "init"):
        return "it only records that memosq was set up"
    if row["summary"].strip() == "{{prompt}}":
        return "it holds a hook's placeholder, and no prompt"
    return "it was logged twice" if when and last and abs(when - last) < ECHO else ""


def _item(row: SourceRow, when: datetime | None) -> ImportItem:
    summary = row["summary"].strip()
    record = Record(
        summary or row["decision"],
        row.strings("tags")[: limits.TAGS],
        Pool.PROJECT,
        Kind.ACTIVITY,
        files=row.strings("files")[: limits.FILES],
        author=row["agent"],
        author_kind=ActorKind.AGENT,
        created_at=stamp(when),
        agent=row["agent"],
        action=row["action"].strip() or creation.UNNAMED_ACTION,
        why=row["decision"] if summary else "",
        outcome=row["outcome"],
    )
    is_automatic = row["action"] in AUTOMATIC and not row["decision"]
    return ImportItem(record, key=f"{row['id']} {row['timestamp']}", chatter=is_automatic)


SOURCE = ImportSource("memosq", "a memosq database or its folder", recognises, read)
