"""Adds entries. A text that is remembered twice in one pool stays one entry."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory import kinds, signals
from memory.access.actors import Actor
from memory.core import config, intake
from memory.core.errors import AisquareError
from memory.entries import edits, storage, teams
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Pool, Status
from memory.models.entries import Outcome
from memory.projects import freshness, places
from memory.store.transactions import writing

UNNAMED_ACTION = "noted"
# The `source` of entries that the prompt's hook saves by itself.
FROM_PROMPT = "directive"
POOLS = Pool.values


@dataclass
class EntryDraft:
    """What a caller gives for a new entry, before it is checked."""

    text: str
    pool: str | None = None
    # By default a note, or activity if it has an action or an outcome.
    kind: str = ""
    title: str = ""
    tags: Sequence[str] = field(default_factory=list)
    files: Sequence[str] = field(default_factory=list)
    pinned: bool = False
    local: bool = False
    source: str = ""
    origin: str = ""
    agent: str = ""
    action: str = ""
    why: str = ""
    outcome: str = ""


@dataclass(frozen=True)
class Remembered:
    """The result of `remember`. `created` is false if the pool already had the text."""

    entry: Entry
    created: bool
    # What the author should be told.
    warnings: Sequence[str] = ()


def remember(
    actor: Actor, place: places.Place, draft: EntryDraft, supersedes: Entry | None = None
) -> Remembered:
    """Save a draft as a new entry, or add it to the entry that already holds its text."""
    actor = actor.as_agent(intake.line(draft.agent, "agent"))
    if draft.outcome or draft.kind.strip().lower() == Kind.ACTIVITY:
        draft = replace(draft, action=draft.action.strip() or UNNAMED_ACTION)
    names_kind = bool(draft.kind)
    if supersedes:
        draft = _in_place_of(supersedes, actor, draft)
    entry = build(actor, place, draft)
    if entry.outcome == Outcome.FAILED and (entry.pinned or entry.kind == Kind.RULE):
        message = "A failed attempt cannot be pinned or be a rule. Save the lesson by itself."
        raise AisquareError("invalid_value", message)
    with writing():
        if entry.project_id:
            places.register(place)
        if twin := storage.twin_of(entry):
            write = EntryWrite(twin, place)
            entry = absorb(actor, write, entry)
        else:
            write = EntryWrite(entry, place)
            # A correction is as private as what it corrects. Other words from a prompt are private.
            is_quoted = bool(actor.quote and entry.project_id)
            entry.local |= supersedes.local if supersedes else is_quoted
            kinds.of(entry).check_new(entry)
            storage.insert(actor, [write])
            if supersedes and not names_kind:
                kinds.of(supersedes).hand_on(actor, supersedes, entry)
        supersedes = supersedes or _saved_by_hook(actor, entry)
        kinds.after_write([entry])
        if supersedes:
            if entry.status != Status.ACTIVE:
                message = (
                    "A proposed rule cannot replace anything yet. Leave out --supersedes, "
                    "or add --quote if the user asked for it."
                )
                raise AisquareError("invalid_state", message)
            edits.supersede(actor, supersedes, entry)
    return Remembered(entry, created=twin is None, warnings=write.warnings)


def _in_place_of(old: Entry, actor: Actor, draft: EntryDraft) -> EntryDraft:
    """Give the draft the pool, kind and pin of the entry that it replaces, where it names none."""
    draft = replace(draft, pool=draft.pool or old.pool)
    if draft.action:
        return draft
    # An agent's own rule would only be proposed, and so could replace nothing.
    kept = {Kind.DECISION, Kind.SNIPPET, *([Kind.RULE] if actor.has_users_word else [])}
    kind = draft.kind or (old.kind if old.kind in kept else "")
    return replace(draft, kind=kind, pinned=draft.pinned or (old.pinned and actor.is_person))


def _saved_by_hook(actor: Actor, entry: Entry) -> Entry | None:
    """Return the entry that the prompt's hook made of the sentence that an agent now rewords."""
    if actor.is_person or not actor.quote:
        return None
    own = Entry.objects.active().filter(
        scope=entry.scope, source=FROM_PROMPT, session_id=actor.session_id, revision=1
    )
    replaceable = own.filter(kind__in=[Kind.NOTE, entry.kind]).exclude(pk=entry.pk)
    return next((one for one in replaceable if one.quote and one.quote in actor.quote), None)


def build(actor: Actor, place: places.Place, draft: EntryDraft) -> Entry:
    """Return a checked, redacted and signed entry for a draft, without saving it."""
    if draft.pinned:
        actor.require_person("pin an entry")
    pool = intake.choice(draft.pool or config.get("default_pool"), "pool", POOLS)
    entry = Entry(
        owner_id=actor.user_id,
        project_id=place.project.pk if pool == Pool.PROJECT else None,
        text=draft.text,
        kind=draft.kind or (Kind.ACTIVITY if draft.action else Kind.NOTE),
        title=draft.title,
        tags=draft.tags,
        files=draft.files,
        pinned=draft.pinned,
        local=draft.local,
        source=draft.source or actor.surface,
        origin=draft.origin,
        agent=draft.agent or actor.agent,
        action=draft.action,
        why=draft.why,
        outcome=draft.outcome,
    )
    kinds.named(draft.kind.strip().lower()).choose(entry, actor)
    storage.sign(storage.normalise(entry), actor)
    if entry.kind == Kind.RULE and not actor.has_users_word:
        entry.status = Status.PROPOSED
    return entry


def absorb(actor: Actor, write: EntryWrite, repeat: Entry) -> Entry:
    """Give the stored entry in `write` whatever is new in a repeat of its text."""
    twin = write.entry
    freshness.look([twin], write.place)
    needs_person = edits.is_reserved(twin) if actor.quote else twin.is_standing
    if needs_person and not actor.is_person:
        return twin
    if (repeat.local and teams.is_teammates(actor, twin)) or teams.refusal(twin, twin):
        write.warnings.append(
            f"The team has this already, as {twin.short_id}, which stays as it is."
        )
        return twin
    before = storage.state_of(twin), twin.origin, twin.author_kind, twin.chatter
    if twin.chatter:
        # It was only logged before, and is now remembered on purpose.
        twin.chatter, twin.kind = False, repeat.kind
        twin.status = repeat.status
        storage.sign(twin, actor)
    twin.tags, twin.files = [*twin.tags, *repeat.tags], [*twin.files, *repeat.files]
    twin.pinned |= repeat.pinned
    twin.local |= repeat.local
    if repeat.title and repeat.title != twin.title and (actor.is_person or not twin.heading):
        twin.title = repeat.title
        storage.sign(twin, actor)
    if repeat.why and repeat.why != twin.why and (actor.is_person or not twin.why):
        twin.why = repeat.why
        storage.sign(twin, actor)
    if repeat.status == Status.ACTIVE and (actor.has_users_word or twin.kind != Kind.RULE):
        if twin.status != Status.ACTIVE:
            # Whoever brings an entry back becomes its author.
            storage.sign(twin, actor)
        twin.status, twin.superseded_by = Status.ACTIVE, None
        twin.kind = twin.kind if repeat.kind == Kind.NOTE else repeat.kind
    if actor.has_users_word:
        # A person who says it becomes its author, and it stops following its original file.
        storage.sign(twin, actor)
        twin.origin = repeat.origin
        twin.is_warning = repeat.is_warning
    storage.normalise(twin)
    if twin.stale_reason:
        # Repeating a stale entry confirms it for the code as it is now.
        twin.needs_review |= repeat.needs_review
        write.verified = True
        storage.save(actor, write, "repeated")
    elif (storage.state_of(twin), twin.origin, twin.author_kind, twin.chatter) != before:
        storage.save(actor, write, "repeated")
    if actor.has_users_word:
        signals.entry_repeated.send(Entry, entry=twin)
    return twin
