"""The audit log: who wrote what on a team server, and who was refused."""

import logging
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.db.models import F
from django.utils import timezone

from memory.accounts import viewers
from memory.accounts.actors import Actor
from memory.accounts.models import AuditRecord, User
from memory.core import limits, text
from memory.core.redaction import redact
from memory.store.transactions import lock, writing

logger = logging.getLogger(__name__)

# Writes and refusals are bounded apart, so that a flood of refusals pushes out no write.
KEPT = {True: 200_000, False: 50_000}
PRUNED_EVERY = 500
# A request that does one thing to more rows than this gets one more record, for all the rest.
NAMED_PER_REQUEST = 20
REPEATS_WITHIN = timedelta(minutes=1)


@dataclass
class Trail:
    """What one request did. It is saved when the request ends, so a refusal outlives a rollback."""

    user_name: str
    surface: str
    address: str
    records: dict[tuple[str, str, bool, str], AuditRecord] = field(default_factory=dict)
    counts: Counter[tuple[str, str, bool]] = field(default_factory=Counter)

    def add(self, deed: str, project_id: str, ref: str, allowed: bool, session_id: str) -> None:
        kind = deed, project_id, allowed
        self.counts[kind] += 1
        ref = ref if self.counts[kind] <= NAMED_PER_REQUEST else ""
        if known := self.records.get((*kind, ref)):
            known.times += 1
            return
        self.records[(*kind, ref)] = AuditRecord(
            user_name=self.user_name,
            surface=self.surface,
            address=self.address[:64],
            session_id=session_id,
            deed=deed[: limits.NAME_CHARS],
            project_id=project_id,
            ref=redact(text.one_line(ref[:255]), "standard")[:255],
            allowed=allowed,
        )

    def has(self, *, allowed: bool) -> bool:
        return any(record.allowed == allowed for record in self.records.values())

    def save(self) -> None:
        # It only adds rows, so it need not wait for an import, nor hold up a claim.
        with viewers.every_row(), writing(sharing=["audit"]):
            if self.has(allowed=False):
                lock("refusals")
            new = [row for row in self.records.values() if row.allowed or not _repeated(row)]
            saved = AuditRecord.objects.bulk_create(new)
            if any(row.pk % PRUNED_EVERY == 0 for row in saved):
                prune()


_trail: ContextVar[Trail | None] = ContextVar("trail", default=None)


@contextmanager
def keeping(user_name: str, surface: str, address: str = "") -> Iterator[Trail]:
    trail = Trail(user_name, surface, address)
    token = _trail.set(trail)
    try:
        yield trail
    finally:
        _trail.reset(token)
        try:
            if trail.records:
                trail.save()
        except DatabaseError:
            # The write itself is committed, and its caller must hear that.
            logger.exception("Not audited: %s", [str(row) for row in trail.records.values()])


def record(
    actor: Actor, deed: str, project_id: str | None = None, ref: str = "", allowed: bool = True
) -> None:
    """`ref` is an id or a user's name, never stored text. Outside a request this does nothing."""
    if trail := _trail.get():
        note = deed, project_id or "", ref, allowed, actor.session_id
        if allowed:
            transaction.on_commit(lambda: trail.add(*note))
        else:
            trail.add(*note)


def record_always(actor: Actor, deed: str, ref: str, project_id: str | None = None) -> None:
    """A change to people or keys, which is kept even if it was made on the server's own machine."""
    name = User.objects.get(pk=actor.user_id).username
    trail = Trail(name, actor.surface, "")
    if current := _trail.get():
        trail.address = current.address
    trail.add(deed, project_id or "", ref, True, actor.session_id)
    trail.save()


def has_a_write() -> bool:
    trail = _trail.get()
    return trail is not None and trail.has(allowed=True)


def prune() -> None:
    for allowed, kept in KEPT.items():
        rows = AuditRecord.objects.filter(allowed=allowed)
        for newest_dropped in rows.order_by("-pk").values_list("pk", flat=True)[kept : kept + 1]:
            rows.filter(pk__lte=newest_dropped).delete()


def _repeated(refusal: AuditRecord) -> bool:
    """Count it in a recent record of the same, if there is one."""
    latest = AuditRecord.objects.filter(allowed=False).order_by("-pk").values("pk")[:50]
    alike = ("user_name", "surface", "address", "deed", "project_id", "ref")
    same = AuditRecord.objects.filter(
        pk__in=latest,
        at__gt=timezone.now() - REPEATS_WITHIN,
        **{name: getattr(refusal, name) for name in alike},
    )
    return bool(same.update(times=F("times") + refusal.times))
