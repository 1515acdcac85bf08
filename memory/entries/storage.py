"""The one path by which entries are normalised, checked and saved.

A save runs these steps in order, inside the caller's transaction:

1. Each kind's `saving` block is entered.
2. `entries_saving` is sent, and the rows are saved.
3. The revisions and tags are saved, and the kinds' blocks end.
4. `entries_saved` is sent.
5. The entries are indexed for search.
"""

import hashlib
import secrets
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from operator import attrgetter

from django.db.models import QuerySet
from django.utils import timezone

from memory import kinds, signals
from memory.access import signatures, viewers
from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits, stamps
from memory.core.errors import AisquareError
from memory.core.text import normalised
from memory.entries import authorship, overruled, permissions, teams
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Revision, Status, Tag
from memory.models.entries import Outcome, scope_of
from memory.models.prepared import Prepared, Slot
from memory.search import indexes
from memory.store import bulk

KINDS = Kind.values
# The fields that each revision records, besides the text.
REVISED = ("title", "tags", "files", "kind", "status", "pool", "pinned", "local", "why")


def normalise(entry: Entry) -> Entry:
    """Check, clean and redact an entry's fields, and fill in those that follow from them."""
    entry.kind = intake.choice(entry.kind, "kind", KINDS)
    entry.tags = intake.names(entry.tags, "tag", most=limits.TAGS, each=limits.NAME_CHARS)
    entry.files = intake.names(entry.files, "file", most=limits.FILES, each=limits.PATH_CHARS)
    entry.keeper = ""
    if entry.is_warning and entry.kind != Kind.RULE:
        # Only a rule can be a warning, but the text must still tell its readers to avoid it.
        entry.title, entry.is_warning = entry.heading, False
    kinds.of(entry).normalise(entry)
    permissions.keep_if_private(entry)
    entry.scope = scope_of(entry.owner_id, entry.project_id)
    entry.agent = intake.line(entry.agent, "agent", most=limits.NAME_CHARS).lower()
    entry.action = intake.line(entry.action, "action", most=limits.NAME_CHARS).lower()
    entry.why = intake.prose(entry.why, "reason", most=limits.WHY_CHARS)
    entry.outcome = entry.outcome and intake.choice(entry.outcome, "outcome", Outcome.values)
    if entry.is_outside:
        entry.chatter = bool(entry.project_id) and not entry.pinned
    # Pinning an entry, promoting it or giving it another kind shows that it matters.
    elif (
        entry.pinned
        or not entry.project_id
        or entry.kind not in (Kind.ACTIVITY, Kind.RESULT, Kind.DIARY)
    ):
        entry.chatter = False
    # An entry that the bus archived as failed holds again once it is active. An entry of the
    # activity log, which has an action, keeps its outcome.
    if entry.status == Status.ACTIVE and entry.outcome == Outcome.FAILED and not entry.action:
        entry.outcome = ""
    entry.fingerprint = fingerprint_of(entry)
    return entry


def fingerprint_of(entry: Entry) -> str:
    """Return the digest by which a pool recognises a repeat of this entry."""
    if own := kinds.of(entry).fingerprint(entry):
        return own
    occasion = f"\n{entry.created_at.timestamp()} {entry.agent} {entry.action}"
    return fingerprint(entry.text + (occasion if entry.is_occasion else "") + f"\n{entry.keeper}")


def fingerprint(text: str) -> str:
    """Return a digest of a text that ignores blank lines and the spacing inside a line.

    Case and indentation count, because they matter in code.
    """
    lines = normalised("NFC", text).splitlines()
    spaced = (
        line[: len(line) - len(line.lstrip())] + " ".join(line.split())
        for line in lines
        if line.strip()
    )
    return hashlib.sha256("\n".join(spaced).encode()).hexdigest()[:32]


def twin_of(entry: Entry) -> Entry | None:
    """Return the other entry of this pool that has the same fingerprint, if there is one."""
    like = {"scope": entry.scope, "fingerprint": entry.fingerprint, "pk": entry.pk or 0}
    with viewers.every_row():
        twin = _twins.first(**like)
    if twin and viewers.narrowing() and not _twins.count(**like):
        # Another user's private entry holds this text. Give it a random fingerprint, so that both
        # can be stored and neither user learns of the other's.
        with viewers.every_row():
            _twins.update({"fingerprint": secrets.token_hex(16)}, **like)
        return None
    return twin


@Prepared
def _twins() -> QuerySet[Entry]:
    twins = Entry.objects.filter(scope=Slot("scope"), fingerprint=Slot("fingerprint"))
    return twins.exclude(status=Status.DELETED).exclude(pk=Slot("pk"))


def refuse_twin(entry: Entry) -> None:
    """Raise if another entry of this pool holds the same text."""
    if entry.status != Status.DELETED and (twin := twin_of(entry)):
        message = f"Entry {twin.short_id} already holds this text. Keep one and remove the other."
        raise AisquareError("invalid_state", message, twin.uid)


def sign(entry: Entry, actor: Actor) -> None:
    """Make the actor the entry's author. An agent that quotes the user signs for the user."""
    if entry.is_outside or actor.kind == ActorKind.OUTSIDE:
        entry.chatter = actor.kind == ActorKind.OUTSIDE
    entry.quote = actor.quote
    if actor.quote:
        actor = replace(actor, kind=ActorKind.PERSON)
    teammate = signatures.teammate_of(actor)
    author = signatures.signed(actor.name, teammate)
    if actor.is_person:
        entry.why = authorship.credited_why(entry, author)
    entry.teammate, entry.author = teammate, author
    entry.author_kind, entry.session_id = actor.kind, actor.session_id
    entry.needs_review = actor.kind in (ActorKind.AGENT, ActorKind.REMOTE)


def state_of(entry: Entry) -> dict[str, object]:
    """Return all that a revision would record, to tell whether the entry has changed."""
    return _attributes(entry) | {"text": entry.text}


def _attributes(entry: Entry) -> dict[str, object]:
    own = {name: getattr(entry, name) for name in REVISED} | kinds.of(entry).details(entry)
    return own | {"is_warning": True} if entry.is_warning else own


def insert(actor: Actor, writes: Sequence[EntryWrite]) -> None:
    """Save new entries, which must be normalised and signed."""
    entries = [write.entry for write in writes]
    permissions.check_new(actor, entries)
    stamp = stamps.now()
    for write in writes:
        if not write.synced_from:
            write.entry.stamp = stamp
    with _saving(actor, writes, "created", created=True):
        bulk.create([one if one.uid else one.with_new_id() for one in entries])


def update(actor: Actor, entry: Entry, action: str) -> Entry:
    """Save a change that needs none of the options of an `EntryWrite`."""
    return save(actor, EntryWrite(entry), action)


def save(actor: Actor, write: EntryWrite, action: str) -> Entry:
    """Save a change as a new revision.

    A change that would take a teammate's entry from the team is saved as the actor's own copy.
    """
    entry = write.entry
    if not write.synced_from and (old := teams.stored(actor, entry)):
        if teams.takes_from_team(actor, old, entry):
            teams.make_copy(actor, old, write)
            insert(actor, [write])
            return entry
        teams.refuse_private_successor(actor, old, entry)
        teams.require_right(old, entry)
    permissions.check_change(actor, entry)
    entry.revision += 1
    if not write.synced_from:
        entry.updated_at, entry.stamp = timezone.now(), stamps.now()
    entry.deleted_at = entry.updated_at if entry.status == Status.DELETED else None
    entry.aged &= entry.status == Status.ARCHIVED
    if action == "edited" and not write.synced_from:
        entry.needs_review |= overruled.outlasts_edit(entry)
    entry.clashed &= entry.needs_review
    with _saving(actor, [write], action):
        entry.save()
        entry.tag_rows.all().delete()
    return entry


def update_together(actor: Actor, entries: Sequence[Entry], action: str) -> None:
    """Save housekeeping changes to many entries. They keep their pool and their `updated_at`."""
    permissions.check_new(actor, entries)
    stamp = stamps.now()
    for entry in entries:
        entry.revision, entry.stamp = entry.revision + 1, stamp
        entry.clashed &= entry.needs_review
    names = [field.attname for field in Entry._meta.concrete_fields if not field.primary_key]
    with _saving(actor, list(map(EntryWrite, entries)), action):
        bulk.update(Entry, names, map(attrgetter(*names, "pk"), entries))
        with viewers.every_row():
            Tag.objects.filter(entry__in=entries).delete()


def touch(*keys: int) -> None:
    """Mark entries as changed, after a change to their related rows that makes no revision."""
    if keys:
        for entry in Entry.objects.filter(pk__in=keys).defer("text"):
            teams.require_right(entry, entry)
        Entry.objects.filter(pk__in=keys).update(stamp=stamps.now())
        signals.entries_touched.send(Entry)


@contextmanager
def _saving(
    actor: Actor, writes: Sequence[EntryWrite], action: str, *, created: bool = False
) -> Iterator[None]:
    """Run the steps of a save around a block that writes the rows."""
    entries = [write.entry for write in writes]
    with ExitStack() as kind_blocks:
        for name in sorted({entry.kind for entry in entries}):
            own = [write for write in writes if write.entry.kind == name]
            kind_blocks.enter_context(kinds.named(name).saving(actor, own, action))
        with ExitStack() as stack:
            signals.entries_saving.send(Entry, writes=writes, stack=stack)
            yield
        _add_revisions(actor, writes, action)
        tags = ((entry.pk, tag.casefold()) for entry in entries for tag in entry.tags)
        bulk.insert(Tag, ["entry", "name"], tags)
        permissions.note(actor, entries, action)
    signals.entries_saved.send(Entry, actor=actor, writes=writes, action=action, created=created)
    indexes.of_entries().index(entries)


def _add_revisions(actor: Actor, writes: Sequence[EntryWrite], action: str) -> None:
    change = (action, actor.session_id, timezone.now())
    author = signatures.signed(actor.name, signatures.teammate_of(actor))
    quote = {"quote": actor.quote} if actor.quote else {}
    signed = ((write.entry, write.synced_from or author) for write in writes)
    bulk.insert(
        Revision,
        ["entry", "number", "text", "attributes", "author", "action", "session_id", "created_at"],
        (
            (entry.pk, entry.revision, entry.text, _attributes(entry) | quote, by, *change)
            for entry, by in signed
        ),
    )
