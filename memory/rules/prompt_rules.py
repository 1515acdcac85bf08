"""Saves the rules and facts that a prompt states, and archives those that it takes back."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta

from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.core import config, intake, limits
from memory.core.errors import AisquareError
from memory.entries import creation as entries
from memory.entries import edits, storage
from memory.entries.creation import FROM_PROMPT
from memory.models import Entry, Kind, Pool, Prompt, Status
from memory.projects import capture, places
from memory.rules import conflicts, directives, services
from memory.rules.directives import Directive, PromptDirectives, Retraction
from memory.rules.models import Rule
from memory.store.transactions import writing

SETTING = "capture.directives"
# For a client whose commands carry no session id, this stands in for "the same session".
UNDO_WINDOW = timedelta(hours=1)
MAX_NAMED = 3


@dataclass
class Captured:
    """The entries that one prompt saved or ended, and what it left unclear."""

    saved: list[Entry] = field(default_factory=list)
    ended: list[Entry] = field(default_factory=list)
    # Left for the agent to judge: entries that the prompt may have taken back, and a sentence that
    # may be a rule.
    questioned: list[Entry] = field(default_factory=list)
    doubtful: str = ""


def directives_in(prompt: str) -> PromptDirectives:
    """Parse a prompt for directives, unless the setting turns that off."""
    return directives.read(prompt) if config.get(SETTING) else PromptDirectives()


def apply(session: Actor, place: places.Place, parsed: PromptDirectives) -> Captured:
    """Save and archive what the prompt's directives ask for. Call after the prompt is logged."""
    captured = Captured()
    if not parsed or not capture.is_on(place.project.pk, session.session_id):
        return captured
    with writing():
        places.register(place)
        if retraction := parsed.retraction:
            meant = _entries_meant(session, place, retraction)
            if retraction.is_sure and len(meant) == 1 and _retract(session, meant[0], retraction):
                captured.ended = meant
            else:
                captured.questioned = meant[:MAX_NAMED]
        for kind, said in ((Kind.RULE, parsed.rules), (Kind.NOTE, parsed.facts)):
            captured.saved += filter(None, (_save(session, place, one, kind) for one in said))
    captured.doubtful = parsed.doubtful
    return captured


def _as_user(session: Actor, said: str) -> Actor:
    return replace(session, kind=ActorKind.PERSON, quote=intake.excerpt(said, limits.QUOTE_CHARS))


def _save(session: Actor, place: places.Place, said: Directive, kind: str) -> Entry | None:
    """Save a directive and return its entry, or None if it was already in force or is refused."""
    person, pool = _as_user(session, said.text), Pool.USER if said.everywhere else Pool.PROJECT
    draft = entries.EntryDraft(said.text, pool, kind, source=FROM_PROMPT)
    twin = storage.twin_of(entries.build(person, place, draft))
    if twin and (twin.is_standing or (twin.status, twin.kind) == (Status.ACTIVE, kind)):
        conflicts.reaffirm(twin)
        return None
    # On a team server, this user may have no right to change the entry that has this text.
    with suppress(AisquareError), writing():
        if kind == Kind.RULE:
            entry = services.add(person, place, said.text, pool=pool, source=FROM_PROMPT).entry
        else:
            entry = entries.remember(person, place, draft).entry
        if twin:
            Entry.objects.filter(pk=entry.pk).update(source=FROM_PROMPT, agent=person.agent)
        return entry
    return None


def _entries_meant(session: Actor, place: places.Place, retraction: Retraction) -> list[Entry]:
    """Return the entries that a retraction most likely refers to."""
    # Imported late: most hooks never need its patterns, which are slow to compile.
    from memory.language import subjects

    among = Entry.objects.in_scope(session.user_id, place.project.pk).active().order_by("-pk")
    said_here = among.filter(session_id=session.session_id, author_kind=ActorKind.PERSON)
    own = list(said_here.exclude(session_id="").exclude(quote="")[: limits.RIVALS])
    rules = among.filter(kind=Kind.RULE)[: limits.RIVALS] if retraction.is_named else ()
    about = subjects.of(retraction.text)
    shared = {e: len(about & subjects.of(e.text[: limits.QUOTE_CHARS])) for e in [*own, *rules]}
    most = max(shared.values(), default=0)
    if most and 2 * most >= len(about):
        return [entry for entry, count in shared.items() if count == most]
    if not own or not retraction.is_sure or (retraction.is_named and about):
        return []
    # "Scratch that" points at what the prompt before it gave.
    prompts = Prompt.objects.filter(project=place.project.pk, session_id=session.session_id)
    before = prompts.order_by("-pk").values_list("created_at", flat=True)[1:2].first()
    return [entry for entry in own if before and entry.updated_at >= before]


def _retract(session: Actor, entry: Entry, retraction: Retraction) -> bool:
    """Archive the entry, and return whether that was done.

    A remark in a prompt is not enough to end a pin, a rule with globs, or a teammate's rule.
    """
    if entry.pinned or entry.teammate or Rule.of(entry).acts:
        return False
    with suppress(AisquareError), writing():
        edits.retract(_as_user(session, retraction.text), entry)
        return True
    return False


def may_undo(actor: Actor, entry: Entry) -> bool:
    """Return whether an agent may remove an entry that its own session's prompt created.

    It may until a person pins the entry or gives it globs.
    """
    if actor.kind != ActorKind.AGENT or entry.source != FROM_PROMPT:
        return False
    if entry.status != Status.ACTIVE or entry.pinned or Rule.of(entry).acts:
        return False
    if actor.session_id:
        return actor.session_id == entry.session_id
    return actor.agent == entry.agent and timezone.now() - entry.updated_at < UNDO_WINDOW
