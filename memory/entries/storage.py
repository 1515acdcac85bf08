"""What every write to an entry has in common: checks, a revision, and the index."""

import hashlib
import secrets
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace
from operator import attrgetter

from django.db.models import QuerySet
from django.utils import timezone

from memory.access import signatures, viewers
from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits, stamps
from memory.core.errors import AisquareError
from memory.core.text import normalised
from memory.embeddings import vectors as embedding
from memory.entries import authorship, overruled, permissions, teams
from memory.histories import names
from memory.models import Entry, Kind, Revision, Status, Tag
from memory.models.entries import Outcome, scope_of
from memory.models.prepared import Prepared, Slot
from memory.projects import freshness
from memory.rules import conflicts
from memory.search import indexes
from memory.store import bulk
from memory.sync import links
from memory.wiki.models import Page

KINDS = Kind.values
REVISED = ("title", "tags", "files", "kind", "status", "pool", "pinned", "local", "why")


def normalise(entry: Entry) -> Entry:
    entry.kind = intake.choice(entry.kind, "kind", KINDS)
    if entry.kind == Kind.PAGE:
        from memory.wiki import sidetables

        sidetables.normalise(entry)
    else:
        entry.text = intake.prose(entry.text, "text", required=True)
        entry.title = intake.line(entry.title, "title")
    entry.tags = intake.names(entry.tags, "tag", most=limits.TAGS, each=limits.NAME_CHARS)
    entry.files = intake.names(entry.files, "file", most=limits.FILES, each=limits.PATH_CHARS)
    entry.keeper = names.in_tags(entry.tags) if entry.kind == Kind.HISTORY else ""
    permissions.keep_if_private(entry)
    entry.scope = scope_of(entry.owner_id, entry.project_id)
    entry.agent = intake.line(entry.agent, "agent", most=limits.NAME_CHARS).lower()
    entry.action = intake.line(entry.action, "action", most=limits.NAME_CHARS).lower()
    entry.why = intake.prose(entry.why, "reason", most=limits.WHY_CHARS)
    entry.outcome = entry.outcome and intake.choice(entry.outcome, "outcome", Outcome.values)
    if entry.is_outside:
        entry.chatter = bool(entry.project_id) and not entry.pinned
    # Pinning it, promoting it or giving it another kind says that it matters.
    elif (
        entry.pinned
        or not entry.project_id
        or entry.kind not in (Kind.ACTIVITY, Kind.RESULT, Kind.DIARY)
    ):
        entry.chatter = False
    # What the bus set aside as failed holds again once it is active. A log's verdict stands.
    if entry.status == Status.ACTIVE and entry.outcome == Outcome.FAILED and not entry.action:
        entry.outcome = ""
    entry.fingerprint = fingerprint_of(entry)
    return entry


def fingerprint_of(entry: Entry) -> str:
    if entry.kind == Kind.PAGE:
        # Pages are told apart by their names, and many may have one body, or none.
        whole = "\0".join([entry.title, Page.of(entry).path, entry.text])
        return hashlib.sha256(whole.encode()).hexdigest()[:32]
    occasion = f"\n{entry.created_at.timestamp()} {entry.agent} {entry.action}"
    return fingerprint(entry.text + occasion * entry.is_occasion + f"\n{entry.keeper}")


def fingerprint(text: str) -> str:
    """Spacing inside a line does not make a text new. Case and indentation do: code needs them."""
    lines = normalised("NFC", text).splitlines()
    spaced = (
        line[: len(line) - len(line.lstrip())] + " ".join(line.split())
        for line in lines
        if line.strip()
    )
    return hashlib.sha256("\n".join(spaced).encode()).hexdigest()[:32]


def twin_of(entry: Entry) -> Entry | None:
    like = {"scope": entry.scope, "fingerprint": entry.fingerprint, "pk": entry.pk or 0}
    with viewers.every_row():
        twin = _twins.first(**like)
    if twin and viewers.narrowing() and not _twins.count(**like):
        # Another's local entry holds this text. It steps aside, so that neither is told.
        with viewers.every_row():
            _twins.update({"fingerprint": secrets.token_hex(16)}, **like)
        return None
    return twin


@Prepared
def _twins() -> QuerySet[Entry]:
    twins = Entry.objects.filter(scope=Slot("scope"), fingerprint=Slot("fingerprint"))
    return twins.exclude(status=Status.DELETED).exclude(pk=Slot("pk"))


def refuse_twin(entry: Entry) -> None:
    if entry.status != Status.DELETED and (twin := twin_of(entry)):
        message = f"Entry {twin.short_id} already holds this text. Keep one and remove the other."
        raise AisquareError("invalid_state", message, twin.uid)


def sign(entry: Entry, actor: Actor) -> None:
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
    return _attributes(entry) | {"text": entry.text}


def _attributes(entry: Entry) -> dict[str, object]:
    own = {name: getattr(entry, name) for name in REVISED}
    if entry.kind == Kind.PAGE:
        own |= {name: getattr(Page.of(entry), name) for name in Page.REVISED}
    return own


def insert(actor: Actor, entries: Sequence[Entry]) -> None:
    permissions.check_new(actor, entries)
    teams.warn_if_unshareable(entries)
    stamp = stamps.now()
    for entry in entries:
        entry.stamp = entry.stamp if entry.arrives_from else stamp
    with _bundling(actor, entries), freshness.tying(entries):
        bulk.create([one if one.uid else one.with_new_id() for one in entries])
    _record(actor, entries, "created")
    if not all(entry.is_automatic for entry in entries):
        embedding.entries_added()


def update(actor: Actor, entry: Entry, action: str, *, verified: bool = False) -> Entry:
    """Save a change. One that would take a teammate's entry from the team makes a copy."""
    if old := teams.stored(actor, entry):
        if teams.takes_from_team(actor, old, entry):
            return _insert_copy(actor, old, entry)
        teams.refuse_private_successor(actor, old, entry)
        teams.require_right(old, entry)
    permissions.check_change(actor, entry)
    entry.revision += 1
    if not entry.arrives_from:
        entry.updated_at, entry.stamp = timezone.now(), stamps.now()
    entry.deleted_at = entry.updated_at if entry.status == Status.DELETED else None
    entry.aged &= entry.status == Status.ARCHIVED
    if action == "edited" and not entry.arrives_from:
        entry.needs_review |= overruled.outlasts_edit(entry)
    entry.clashed &= entry.needs_review
    with _bundling(actor, [entry]), freshness.tying([entry], anew=verified):
        entry.save()
    entry.tag_rows.all().delete()
    _record(actor, [entry], action)
    embedding.entries_changed([entry])
    return entry


def _insert_copy(actor: Actor, old: Entry, entry: Entry) -> Entry:
    rule = teams.detach(actor, old, entry)
    insert(actor, [entry])
    if rule:
        rule.pk, rule.entry = None, entry
        rule.save(force_insert=True)
    return entry


def update_together(actor: Actor, entries: Sequence[Entry], action: str) -> None:
    """For the store's own upkeep of entries that stay in their pool. They keep `updated_at`."""
    permissions.check_new(actor, entries)
    stamp = stamps.now()
    for entry in entries:
        entry.revision, entry.stamp = entry.revision + 1, stamp
        entry.clashed &= entry.needs_review
    names = [field.attname for field in Entry._meta.concrete_fields if not field.primary_key]
    with _bundling(actor, entries), freshness.tying(entries):
        bulk.update(Entry, names, map(attrgetter(*names, "pk"), entries))
    with viewers.every_row():
        Tag.objects.filter(entry__in=entries).delete()
    _record(actor, entries, action)
    embedding.entries_changed(entries)


def touch(*keys: int) -> None:
    """After a change beside these entries that makes no revision, so that sync still sends it."""
    if keys:
        for entry in Entry.objects.filter(pk__in=keys).defer("text"):
            teams.require_right(entry, entry)
        Entry.objects.filter(pk__in=keys).update(stamp=stamps.now())
        links.after_write()


def _bundling(actor: Actor, entries: Sequence[Entry]) -> AbstractContextManager[None]:
    if not (skills := [entry for entry in entries if entry.kind == Kind.SKILL]):
        return nullcontext()
    from memory.skills import sidetables  # It loads YAML, which no hook needs.

    return sidetables.in_step(actor, skills)


def _record(actor: Actor, entries: Sequence[Entry], action: str) -> None:
    change = (action, actor.session_id, timezone.now())
    author = signatures.signed(actor.name, signatures.teammate_of(actor))
    quote = {"quote": actor.quote} if actor.quote else {}
    bulk.insert(
        Revision,
        ["entry", "number", "text", "attributes", "author", "action", "session_id", "created_at"],
        (
            (
                one.pk,
                one.revision,
                one.text,
                _attributes(one) | quote,
                one.arrives_from or author,
                *change,
            )
            for one in entries
        ),
    )
    tags = ((entry.pk, tag.casefold()) for entry in entries for tag in entry.tags)
    bulk.insert(Tag, ["entry", "name"], tags)
    permissions.note(actor, entries, action)
    if not all(one.arrives_from or one.local or one.is_automatic for one in entries):
        links.after_write()
    conflicts.check(entries)
    if pages := [e for e in entries if e.kind == Kind.PAGE or _was_a_page(e, action)]:
        from memory.wiki import sidetables

        with viewers.every_row():
            sidetables.after_save(actor, pages, action)
    indexes.of_entries().index(entries)


def _was_a_page(entry: Entry, action: str) -> bool:
    """Only these actions change a kind, so no other pays for the query."""
    return action in ("edited", "merged") and hasattr(entry, "page")
