"""Checks the database, its migrations, the search index, the local model and snapshots."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import suppress

from django.db import connection, transaction

from aisquare_site.ops.doctor.results import FAIL, OK, REPAIRABLE, WARN, CheckResult
from memory.access.actors import Actor
from memory.core import ids, paths, text
from memory.core.errors import AisquareError
from memory.core.system import extras
from memory.embeddings import active_model, services
from memory.entries import creation
from memory.models import Entry
from memory.projects import places, scope
from memory.search import indexes
from memory.search.keywords import search
from memory.store import copies, failures, location, schema, unapplied
from memory.store.transactions import wait_for_lock, writing
from snapshots import descriptions, symbols
from snapshots.models import Snapshot


def database() -> Iterator[CheckResult]:
    if not os.path.lexists(paths.home()):
        return
    schema.ensure()
    wait_for_lock(5)
    if not location.url():
        verdict = connection.connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        if verdict != "ok":
            raise sqlite3.DatabaseError(f"malformed: {verdict}")
    found, entries = _write_and_find(), Entry.objects.count()
    if not found or indexes.of_entries().size() != entries:
        detail = "the search index does not match the entries"
        yield CheckResult("database", FAIL, detail, "Run `aisquare manage reindex`.", _reindex)
    else:
        held = text.count(entries, "entry", "entries")
        store = location.name() if location.url() else paths.database().name
        yield CheckResult("database", OK, f"wrote, read and searched {store} ({held})")


def _write_and_find() -> bool:
    """Commit a write, to detect a full disk. Then add an entry, search for it and roll back."""
    with writing():
        # Write a value back unchanged.
        copies.set_generation(connection.connection, copies.generation(connection.connection))
    word = ids.new("probe")
    with transaction.atomic():
        place = places.locate(paths.home())
        entry = creation.remember(Actor(), place, creation.EntryDraft(word, "user")).entry
        hits = search(word, Entry.objects.filter(pk=entry.pk), 1)
        transaction.set_rollback(True)
    return bool(hits)


def _reindex() -> str:
    return f"Built the search index of {text.count(indexes.rebuild(), 'entry', 'entries')} again."


def migrations() -> Iterator[CheckResult]:
    """Check the migrations of Django and django-q2. Any command applies our own."""
    with suppress(AisquareError, *failures.STORE_ERRORS):
        if schema.is_current() and (due := unapplied.migrations()):
            detail = f"the store lacks {', '.join(due)}"
            yield CheckResult("migrations", WARN, detail, REPAIRABLE, _migrate)


def _migrate() -> str:
    schema.migrate()
    return "Migrated the store, after a backup."


def model() -> Iterator[CheckResult]:
    if active_model.current() and (now := services.get_status()).model:
        if now.problem:
            cause, _, fix = now.problem.rpartition(". ")
            yield CheckResult("model", WARN, cause, fix)
        else:
            counts = f"{now.embedded:,} embedded, {now.pending:,} waiting"
            yield CheckResult("model", OK, f"{now.model.name}; {counts}")


def grammars() -> Iterator[CheckResult]:
    if missing := symbols.missing_grammars():
        detail = f"snapshots have no symbols for {', '.join(missing)}: the grammar is not installed"
        yield CheckResult("grammars", WARN, detail, extras.how_to_add(extras.SYMBOLS))


def snapshots() -> Iterator[CheckResult]:
    if not location.exists():
        return
    for snapshot in Snapshot.objects.order_by("root"):
        if snapshot.problem and os.path.isdir(snapshot.root):
            cause, _, fix = descriptions.summary(snapshot).rpartition(". ")
            yield CheckResult(
                "snapshot", WARN, cause, f"{fix} Then run `aisquare project onboard`."
            )
        elif snapshot.pk == scope.resolve().place.project.pk:
            yield CheckResult(
                "snapshot", OK, descriptions.summary(snapshot).removeprefix("Snapshot: ")
            )
