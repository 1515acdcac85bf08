"""Writes the audit log of a team server: who wrote what, and who was refused."""

import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import DatabaseError, connection
from django.db.models import F, QuerySet
from django.utils import timezone

from memory.access import audit, viewers
from memory.access.actors import Actor
from memory.access.viewers import Viewer
from memory.core import limits, text
from memory.core.redaction import redact
from memory.models import AuditRecord, User
from memory.store.transactions import lock, writing

logger = logging.getLogger(__name__)

# By `allowed`, so that a flood of refusals pushes out no record of a write.
MAX_RECORDS = {True: 200_000, False: 50_000}
PRUNED_EVERY = 500
# A request that does one thing to more rows than this gets one more record, for all the rest.
NAMED_PER_REQUEST = 20
REPEATS_WITHIN = timedelta(minutes=1)


@dataclass
class AuditTrail:
    """Collects the audit records of one request.

    A write's record commits with the write. A refusal's is saved when the request ends, since its
    transaction is rolled back.
    """

    user_name: str
    surface: str
    address: str
    waiting: dict[tuple[audit.Act, str], AuditRecord] = field(default_factory=dict)
    counts: Counter[audit.Act] = field(default_factory=Counter)
    # For each act, the primary key of the record that counts the rows beyond NAMED_PER_REQUEST.
    overflow_records: dict[audit.Act, int] = field(default_factory=dict)
    has_refusal: bool = False
    has_write: bool = False
    is_pruning_due: bool = False

    def add(self, act: audit.Act, refs: Sequence[str], session_id: str) -> None:
        operation, project_id, allowed = act
        room = max(NAMED_PER_REQUEST - self.counts[act], 0)
        self.counts[act] += len(refs)
        self.has_write |= allowed
        self.has_refusal |= not allowed
        for ref, times in (Counter(refs[:room]) + Counter({"": len(refs[room:])})).items():
            if known := self.waiting.get((act, ref)):
                known.times += times
                continue
            self.waiting[act, ref] = AuditRecord(
                user_name=self.user_name,
                surface=self.surface,
                address=self.address[:64],
                session_id=session_id[:255],
                deed=operation[: limits.NAME_CHARS],
                project_id=text.one_line(project_id)[:28],
                ref=redact(text.one_line(ref[:255]), "standard")[:255],
                allowed=allowed,
                times=times,
            )
        if allowed and connection.in_atomic_block:
            self._save_writes()

    def finish(self) -> None:
        """Save the records that are still waiting, and prune the log if that is due."""
        if not (self.waiting or self.is_pruning_due):
            return
        # It only adds rows, so it need not wait for an import, nor hold up a claim.
        with viewers.every_row(), writing(sharing=["audit"]):
            self._save_writes()
            if self.waiting:
                lock("refusals")
                self._insert([row for row in self.waiting.values() if not _add_to_recent(row)])
            if self.is_pruning_due:
                prune()

    def _save_writes(self) -> None:
        rows = {key: row for key, row in self.waiting.items() if row.allowed}
        self.waiting = {key: row for key, row in self.waiting.items() if not row.allowed}
        new = {
            key: row
            for key, row in rows.items()
            if row.ref or not self._adds_to_earlier(key[0], row)
        }
        self._insert(list(new.values()))
        self.overflow_records |= {act: row.pk for (act, ref), row in new.items() if not ref}

    def _adds_to_earlier(self, act: audit.Act, overflow: AuditRecord) -> bool:
        """Add the count to this request's earlier record, and return whether there was one.

        The fields are compared too, as a rollback may have given its primary key to another row.
        """
        if act not in self.overflow_records:
            return False
        with viewers.every_row():
            return _add_to_same(AuditRecord.objects.filter(pk=self.overflow_records[act]), overflow)

    def _insert(self, rows: list[AuditRecord]) -> None:
        saved = AuditRecord.objects.bulk_create(rows)
        self.is_pruning_due |= any(row.pk % PRUNED_EVERY == 0 for row in saved)


@contextmanager
def keeping(user_name: str, surface: str, address: str = "") -> Iterator[AuditTrail]:
    """Collect what is recorded inside the block, and save it at the end."""
    trail = AuditTrail(user_name, surface, address)
    try:
        with audit.recording(trail):
            yield trail
    finally:
        try:
            trail.finish()
        except DatabaseError:
            # The caller must still get the answer to their request.
            logger.exception("Not audited: %s", [str(row) for row in trail.waiting.values()])


@contextmanager
def serving(viewer: Viewer | None, surface: str, address: str = "") -> Iterator[AuditTrail | None]:
    """Serve a request inside the block: narrow its queries, and check and audit its writes."""
    if viewer is None:
        yield None
        return
    with keeping(viewer.name, surface, address) as trail, viewers.viewing(viewer):
        yield trail


def record_always(actor: Actor, operation: str, ref: str, project_id: str | None = None) -> None:
    """Record a change to users or keys, even one made by a command on the server's machine."""
    name = User.objects.get(pk=actor.user_id).username
    trail = AuditTrail(name, actor.surface, "")
    if current := audit.current():
        trail.address = current.address
    trail.add((operation, project_id or "", True), [ref], actor.session_id)
    trail.finish()


def prune() -> None:
    """Delete the oldest records beyond the numbers in MAX_RECORDS."""
    for allowed, kept in MAX_RECORDS.items():
        rows = AuditRecord.objects.filter(allowed=allowed)
        for newest_dropped in rows.order_by("-pk").values_list("pk", flat=True)[kept : kept + 1]:
            rows.filter(pk__lte=newest_dropped).delete()


def _add_to_recent(refusal: AuditRecord) -> bool:
    """Count a refusal in a recent identical record, and return whether there was one."""
    latest = AuditRecord.objects.filter(allowed=False).order_by("-pk").values("pk")[:50]
    recent = AuditRecord.objects.filter(pk__in=latest, at__gt=timezone.now() - REPEATS_WITHIN)
    return _add_to_same(recent, refusal)


def _add_to_same(rows: QuerySet[AuditRecord], new: AuditRecord) -> bool:
    alike = ("user_name", "surface", "address", "deed", "project_id", "ref", "allowed")
    same = rows.filter(**{name: getattr(new, name) for name in alike})
    return bool(same.update(times=F("times") + new.times))
