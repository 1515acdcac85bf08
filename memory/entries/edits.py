"""Changes entries that exist.

Each function reads the entry again under the write lock, so that no change undoes another. One that
is given `warnings` appends to that list whatever the actor should be told.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from memory import kinds, signals
from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import storage
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Pool, Status, headings
from memory.models.entries import CURRENT, Outcome
from memory.projects import freshness, places
from memory.store.transactions import writing

VERIFIED, RETRACTED = "verified", "retracted"


@dataclass
class EntryChanges:
    """The fields that an edit sets. None leaves a field as it is."""

    text: str | None = None
    title: str | None = None
    why: str | None = None
    kind: str | None = None
    pool: str | None = None
    tags: Sequence[str] | None = None
    files: Sequence[str] | None = None
    pinned: bool | None = None
    local: bool | None = None
    add_tags: Sequence[str] = ()
    remove_tags: Sequence[str] = ()
    # New values for the fields that the entry's kind keeps, such as a wiki page's aliases.
    details: Mapping[str, object] | None = None


def edit(
    actor: Actor,
    entry: Entry,
    changes: EntryChanges,
    place: places.Place | None = None,
    expected_revision: int | None = None,
    *,
    warnings: list[str] | None = None,
) -> Entry:
    """Apply changes to an entry. Raise `conflict` if it is not at `expected_revision`.

    `place` is where the edit is made. The entry moves to that project if `changes.pool` says
    "project".
    """
    if changes.pinned:
        actor.require_person("pin an entry")
    with _changing(actor, entry, "edited", warnings, place) as write:
        entry = write.entry
        if entry.status == Status.DELETED:
            raise _removed_error(entry)
        if expected_revision not in (None, entry.revision):
            message = f"Entry {entry.short_id} was changed meanwhile. Read it again, then edit."
            raise AisquareError("conflict", message, entry.uid)
        words, text = entry.words, entry.text
        kind, was_local = entry.kind, entry.local
        for name in ("text", "title", "why", "kind", "tags", "files", "pinned", "local"):
            if (value := getattr(changes, name)) is not None:
                setattr(entry, name, value)
        if entry.is_warning and changes.title:
            # A program may send back the heading that it was shown.
            entry.title = headings.without_label(changes.title)
        kinds.of(entry).set_details(entry, changes.details or {})
        unwanted = {tag.casefold() for tag in changes.remove_tags}
        entry.tags = [t for t in [*entry.tags, *changes.add_tags] if t.casefold() not in unwanted]
        if changes.local is False and entry.quote and was_local:
            actor.require_person("share words from a prompt")
        if changes.pool and intake.choice(changes.pool, "pool", Pool.values) == Pool.USER:
            entry.project_id = None
        elif changes.pool and place:
            entry.project = places.register(place)
        kinds.named((changes.kind or "").strip().lower()).choose(entry, actor)
        storage.normalise(entry)
        if entry.words != words:
            # A new title or reason does not make an agent's text the person's own word.
            if entry.text != text or not actor.is_person or entry.author_kind == ActorKind.PERSON:
                storage.sign(entry, actor)
            entry.origin = ""
        elif actor.quote and entry.kind == Kind.RULE != kind:
            storage.sign(entry, actor)
        if entry.is_outside and entry.kind == Kind.RULE:
            message = "Outside text cannot be a rule. Write the rule with `aisquare rule add`."
            raise AisquareError("invalid_state", message, entry.uid)
        if entry.is_standing and not actor.has_users_word:
            entry.status = Status.PROPOSED
    return entry


def promote(actor: Actor, entry: Entry, *, warnings: list[str] | None = None) -> Entry:
    """Move an entry to the user pool. If its text is there already, the two become one."""
    with _changing(actor, entry, "promoted", warnings) as write:
        entry = write.entry
        if entry.project_id is None or entry.status == Status.DELETED:
            message = f"Entry {entry.short_id} is not in a project's pool, so it cannot move up."
            raise AisquareError("not_promotable", message, entry.uid)
        entry.project_id = None
        if twin := storage.twin_of(storage.normalise(entry)):
            entry.tags, entry.pinned = [*twin.tags, *entry.tags], entry.pinned or twin.pinned
            entry.local |= twin.local
            kinds.of(twin).check_successor(twin, entry)
            storage.normalise(entry)
            remove(actor, twin)
    return entry


def remove(actor: Actor, entry: Entry, *, warnings: list[str] | None = None) -> Entry:
    """Mark an entry as deleted. `restore` brings it back."""
    with _changing(actor, entry, "removed", warnings) as write:
        entry = write.entry
        entry.status = Status.DELETED
    return entry


def remove_or_undo(actor: Actor, entry: Entry) -> Entry:
    """Remove an entry, also letting an agent take back what a misread prompt has just saved."""
    with writing():
        fresh = Entry.objects.filter(pk=entry.pk).first()
        if fresh is None or actor.has_users_word:
            return remove(actor, entry)
        if not any(signals.ask(signals.undo_requested, actor=actor, entry=fresh)):
            return remove(actor, entry)
        fresh.status = Status.DELETED
        return storage.update(actor, fresh, "removed")


def archive(actor: Actor, entry: Entry, *, warnings: list[str] | None = None) -> Entry:
    with _changing(actor, entry, "archived", warnings) as write:
        entry = write.entry
        if entry.status != Status.DELETED:
            entry.status = Status.ARCHIVED
    return entry


def retract(actor: Actor, entry: Entry) -> Entry:
    """Archive an entry that a prompt took back.

    The same session may restore it, in case the prompt was misread.
    """
    with _changing(actor, entry, RETRACTED) as write:
        entry = write.entry
        entry.status = Status.ARCHIVED
    return entry


def restore(
    actor: Actor, entry: Entry, revision: int | None = None, *, warnings: list[str] | None = None
) -> Entry:
    """Bring an entry back, and with `revision` give it that revision's words.

    A rule that was only proposed comes back as a proposal.
    """
    with _changing(actor, entry, "restored", warnings) as write:
        entry = write.entry
        is_proposal = entry.kind == Kind.RULE and was_proposed(entry)
        if entry.kind == Kind.RULE:
            if revision or not _was_retracted_in(actor.session_id, entry):
                actor.require_person("restore a rule")
            entry.needs_review &= is_proposal
        entry.status = Status.PROPOSED if is_proposal else Status.ACTIVE
        entry.superseded_by = None
        if entry.outcome == Outcome.FAILED and not entry.action:
            entry.outcome = ""
        if revision is not None:
            old = entry.revisions.filter(number=revision).first()
            if old is None:
                message = (
                    f"No revision {revision}. See `aisquare context history {entry.short_id}`."
                )
                raise AisquareError("not_found", message, str(revision))
            entry.text, entry.title = old.text, old.attributes["title"]
            entry.why, entry.is_warning = old.attributes.get("why", ""), old.is_warning
            entry.tags, entry.files = old.attributes["tags"], old.attributes["files"]
            kinds.of(entry).restore(write, old)
            storage.sign(storage.normalise(entry), actor)
    return entry


def _was_retracted_in(session_id: str, entry: Entry) -> bool:
    latest = entry.revisions.filter(number=entry.revision, action=RETRACTED)
    return bool(session_id) and latest.filter(session_id=session_id).exists()


def was_proposed(entry: Entry) -> bool:
    """Return whether an entry is a proposal, or was one when it stopped being current."""
    if entry.status in CURRENT:
        return entry.status == Status.PROPOSED
    past = entry.revisions.order_by("-number").values_list("attributes", flat=True)
    last = next((one["status"] for one in past if one.get("status") in CURRENT), None)
    return last == Status.PROPOSED if last else entry.needs_review


def approve(actor: Actor, entry: Entry, *, warnings: list[str] | None = None) -> Entry:
    """Take an entry off the review queue. A proposed rule becomes a standing one."""
    actor.require_person("approve an entry")
    with _changing(actor, entry, "approved", warnings) as write:
        entry = write.entry
        entry.needs_review = False
        if entry.status == Status.PROPOSED:
            entry.status = Status.ACTIVE
    return entry


def verify(
    actor: Actor,
    entry: Entry,
    place: places.Place | None = None,
    *,
    warnings: list[str] | None = None,
) -> Entry:
    """Confirm that an entry holds for the code at `place`, or else where it was tied to code."""
    with _changing(actor, entry, VERIFIED, warnings, place) as write:
        entry = write.entry
        if entry.status == Status.DELETED:
            raise _removed_error(entry)
        write.verified = True
    return entry


def supersede(actor: Actor, old: Entry, new: Entry) -> Entry:
    """Mark `old` as replaced by `new`."""
    if old.pk == new.pk:
        message = f"Entry {old.short_id} has this very text. Give the text that replaces it."
        raise AisquareError("invalid_value", message, old.uid)
    with _changing(actor, old, "superseded") as write:
        old = write.entry
        kinds.of(old).check_successor(old, new)
        old.superseded_by = new
        if old.status != Status.DELETED:
            old.status = Status.SUPERSEDED
    return old


def is_reserved(entry: Entry) -> bool:
    """Return whether only a person may change the entry, even if an agent quotes them."""
    return entry.pinned or kinds.of(entry).is_reserved(entry)


def require_right(actor: Actor, entry: Entry) -> None:
    """Raise unless the actor may change this entry, which may be pinned or a standing rule."""
    if (entry.is_standing or actor.quote) and is_reserved(entry):
        actor.require_person("change a pinned entry or a rule that blocks")
    elif entry.is_standing:
        actor.require_users_word("change a standing rule")


@contextmanager
def _changing(
    actor: Actor,
    stale: Entry,
    action: str,
    warnings: list[str] | None = None,
    place: places.Place | None = None,
) -> Iterator[EntryWrite]:
    """Read an entry again under the write lock, and save it if the block has changed it."""
    with writing():
        entry = Entry.objects.select_for_update(no_key=True).filter(pk=stale.pk).first()
        if entry is None:
            raise AisquareError("not_found", f"Entry {stale.short_id} was purged.", stale.uid)
        require_right(actor, entry)
        kinds.of(entry).check_change(entry)
        before = _snapshot(entry)
        write = EntryWrite(entry, place, warnings=[] if warnings is None else warnings)
        yield write
        if write.verified or write.attachments or _snapshot(entry) != before:
            is_by_agent = actor.kind in (ActorKind.AGENT, ActorKind.REMOTE)
            entry.needs_review |= is_by_agent and not actor.quote
            storage.refuse_twin(entry)
            storage.save(actor, write, action)
            kinds.after_write([entry])
        freshness.look([entry], place)


def _removed_error(entry: Entry) -> AisquareError:
    message = f"Entry {entry.short_id} is removed. Use `aisquare context restore` first."
    return AisquareError("invalid_state", message, entry.uid)


def _snapshot(entry: Entry) -> tuple[object, ...]:
    return storage.state_of(entry), entry.scope, entry.needs_review, entry.superseded_by_id
