"""Remembering. The same text twice in one pool is one entry."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from memory.access.actors import Actor
from memory.core import config, intake
from memory.core.errors import AisquareError
from memory.entries import edits, storage, teams
from memory.histories import names, summaries
from memory.models import Entry, Kind, Pool, Status
from memory.models.entries import Outcome
from memory.projects import freshness, places
from memory.rules import conflicts
from memory.store.transactions import writing
from memory.wiki.models import Page

UNNAMED_ACTION = "noted"
# The source of what the prompt's hook saved by itself.
FROM_PROMPT = "directive"
POOLS = Pool.values


@dataclass
class EntryDraft:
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
    entry: Entry
    created: bool


def remember(
    actor: Actor, place: places.Place, draft: EntryDraft, supersedes: Entry | None = None
) -> Remembered:
    actor = actor.as_agent(intake.line(draft.agent, "agent"))
    if draft.outcome or draft.kind.strip().lower() == Kind.ACTIVITY:
        draft = replace(draft, action=draft.action.strip() or UNNAMED_ACTION)
    if supersedes and actor.quote:
        kind = draft.kind or (Kind.RULE if supersedes.kind == Kind.RULE else "")
        draft = replace(draft, kind=kind, pool=draft.pool or supersedes.pool)
    entry = build(actor, place, draft)
    if entry.outcome == Outcome.FAILED and (entry.pinned or entry.kind == Kind.RULE):
        message = "A failed attempt cannot be pinned or be a rule. Save the lesson by itself."
        raise AisquareError("invalid_value", message)
    with writing():
        if entry.project_id:
            places.register(place)
        if twin := storage.twin_of(entry):
            entry = absorb(actor, twin, entry)
        else:
            if actor.quote and entry.project_id:
                # Words from a prompt stay with their person, unless they correct what is shared.
                entry.local |= supersedes.local if supersedes else True
            if entry.kind == Kind.PAGE:
                from memory.wiki import duplicates

                duplicates.check(Page.of(entry))
            storage.insert(actor, [entry])
        supersedes = supersedes or _saved_by_hook(actor, entry)
        summaries.after_write(entry)
        if supersedes:
            if entry.status != Status.ACTIVE:
                message = (
                    "A proposed rule cannot replace anything yet. Leave out --supersedes, "
                    "or add --quote if the user asked for it."
                )
                raise AisquareError("invalid_state", message)
            edits.supersede(actor, supersedes, entry)
    return Remembered(entry, created=twin is None)


def _saved_by_hook(actor: Actor, entry: Entry) -> Entry | None:
    """What the hook made of the sentence that an agent has now put in better words."""
    if actor.is_person or not actor.quote:
        return None
    own = Entry.objects.active().filter(
        scope=entry.scope, source=FROM_PROMPT, session_id=actor.session_id, revision=1
    )
    replaceable = own.filter(kind__in=[Kind.NOTE, entry.kind]).exclude(pk=entry.pk)
    return next((one for one in replaceable if one.quote and one.quote in actor.quote), None)


def build(actor: Actor, place: places.Place, draft: EntryDraft) -> Entry:
    """A checked and redacted entry, not yet saved."""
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
    entry.place = place
    if draft.kind.strip().lower() == Kind.HISTORY:
        entry.tags = names.tagged(draft.tags, actor)
    storage.sign(storage.normalise(entry), actor)
    if entry.kind == Kind.RULE and not actor.has_users_word:
        entry.status = Status.PROPOSED
    return entry


def absorb(actor: Actor, twin: Entry, repeat: Entry) -> Entry:
    """Give an existing entry whatever is new in a repeat of its text."""
    twin.place = repeat.place
    freshness.look([twin], twin.place)
    is_beyond_it = edits.is_reserved(twin) if actor.quote else twin.is_standing
    if is_beyond_it and not actor.is_person:
        return twin
    if (repeat.local and teams.is_teammates(actor, twin)) or teams.missing_right(twin, twin):
        twin.warn(f"The team has this already, as {twin.short_id}, which stays as it is.")
        return twin
    before = storage.state_of(twin), twin.origin, twin.author_kind, twin.chatter
    if twin.chatter:
        # Said in passing then, and remembered on purpose now.
        twin.chatter, twin.kind = False, repeat.kind
        twin.status = repeat.status
        storage.sign(twin, actor)
    twin.tags, twin.files = [*twin.tags, *repeat.tags], [*twin.files, *repeat.files]
    twin.pinned |= repeat.pinned
    twin.local |= repeat.local
    if repeat.title and repeat.title != twin.title and (actor.is_person or not twin.title):
        twin.title = repeat.title
        storage.sign(twin, actor)
    if repeat.why and repeat.why != twin.why and (actor.is_person or not twin.why):
        twin.why = repeat.why
        storage.sign(twin, actor)
    if repeat.status == Status.ACTIVE and (actor.has_users_word or twin.kind != Kind.RULE):
        if twin.status != Status.ACTIVE:
            # Its first author no longer stands behind it; whoever brings it back does.
            storage.sign(twin, actor)
        twin.status, twin.superseded_by = Status.ACTIVE, None
        twin.kind = twin.kind if repeat.kind == Kind.NOTE else repeat.kind
    if actor.has_users_word:
        # Said by a person, it is theirs, and no longer depends on the file that it came from.
        storage.sign(twin, actor)
        twin.origin = repeat.origin
        twin.set_warning(repeat.is_warning)
    storage.normalise(twin)
    if twin.stale_reason:
        # Said again of the code as it is now.
        twin.needs_review |= repeat.needs_review
        storage.update(actor, twin, "repeated", verified=True)
    elif (storage.state_of(twin), twin.origin, twin.author_kind, twin.chatter) != before:
        storage.update(actor, twin, "repeated")
    if actor.has_users_word:
        conflicts.reaffirm(twin)
    return twin
