"""Stores, removes and counts the uses of skills."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from memory.access.actors import Actor, ActorKind
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import creation, edits, storage
from memory.exchange import bundles
from memory.exchange.bundles import BundleFile
from memory.kinds import EntryWrite
from memory.models import Entry, Kind, Status
from memory.projects import places
from memory.skills import manifests, sidetables
from memory.skills.models import Confidence, Skill, SkillUse
from memory.skills.selectors import SkillCard
from memory.store.busy import writing_if_free
from memory.store.transactions import writing

# How many sessions must have used a skill for each level of confidence.
SESSIONS_FOR = {Confidence.MEDIUM: 2, Confidence.HIGH: 4}


@dataclass(frozen=True)
class Bundle:
    """Holds the input for storing a skill, not yet checked."""

    files: Sequence[BundleFile]
    # By default the name in SKILL.md. `bundles.slug` makes one of any title.
    name: str = ""
    pool: str | None = None
    tags: Sequence[str] = ()
    local: bool = False
    source: str = ""
    # For a skill from another tool: the agent that earned it, when, and its confidence.
    author: str = ""
    created_at: datetime | None = None
    updated_at: datetime | None = None
    confidence: str = ""


@dataclass(frozen=True)
class StoredSkill:
    """Reports what `store` did. `warnings` names each file that lost a secret."""

    entry: Entry
    created: bool
    changed: bool
    warnings: list[str]


def store(actor: Actor, place: places.Place, bundle: Bundle) -> StoredSkill:
    """Save a skill. A pool has one live skill of a name, so adding it again makes a revision."""
    files = bundles.checked(bundle.files)
    new = _entry_for(actor, place, bundle, files)
    stated = bundle.confidence or manifests.read(new.text, new.title).confidence
    stated = intake.choice(stated, "confidence", Confidence.values)
    with writing():
        if new.project_id:
            places.register(place)
        live = sidetables.namesakes(new).exclude(status=Status.DELETED)
        old = live.active().first() or storage.twin_of(new) or live.last()
        write = EntryWrite(old or new, place, files, verified=old is not None)
        if old is None:
            storage.insert(actor, [write])
        changed = old is None or _revise(actor, write, new)
        stored = StoredSkill(write.entry, old is None, changed, write.warnings)
        skill = stored.entry.skill
        if stored.created and bundle.author:
            skill.earned_by = sidetables.earner_name(bundle.author)
        # An agent earns confidence by use, not by writing `confidence: high`.
        if actor.is_person:
            skill.raise_to(stated)
        skill.save()
    for file in files:
        if file.redacted:
            stored.warnings.append(
                f"{file.path} held a secret, so it is stored with that part redacted."
            )
    return stored


def use(actor: Actor, card: SkillCard) -> None:
    """Count a use by the actor's session, once. Enough uses raise the skill's confidence."""
    skill = card.of
    if not (isinstance(skill, Skill) and actor.session_id):
        return
    if skill.uses.filter(session_id=actor.session_id).exists():
        return
    with writing_if_free() as is_free:
        if not is_free:
            return
        skill.refresh_from_db(fields=["confidence"])
        SkillUse.objects.get_or_create(skill=skill, session_id=actor.session_id)
        sessions = vars(skill)["sessions"] = skill.uses.count()
        for confidence, needed in SESSIONS_FOR.items():
            if sessions >= needed:
                skill.raise_to(confidence.value)
        skill.save(update_fields=["confidence"])


def remove(actor: Actor, card: SkillCard) -> Entry:
    """Remove an earned skill. A starter cannot be removed."""
    if not card.entry:
        message = f"{card.of.name} is a starter, part of aisquare. Add your own of that name."
        raise AisquareError("invalid_state", message, card.of.name)
    return edits.remove(actor, card.entry)


def _entry_for(actor: Actor, place: places.Place, bundle: Bundle, files: list[BundleFile]) -> Entry:
    said = sidetables.text_of(bundles.manifest_in(files))
    name = manifests.checked_name(bundle.name or manifests.stated_name(said))
    draft = creation.EntryDraft(
        said, bundle.pool, Kind.SKILL, name, bundle.tags, local=bundle.local, source=bundle.source
    )
    entry = creation.build(actor, place, draft)
    if bundle.author and actor.is_person:
        entry.author = intake.line(bundle.author, "author", most=255)
        entry.author_kind = ActorKind.AGENT
    now = entry.created_at
    entry.created_at = min(bundle.created_at or bundle.updated_at or now, now)
    entry.updated_at = min(bundle.updated_at or entry.created_at, now)
    return entry


def _revise(actor: Actor, write: EntryWrite, new: Entry) -> bool:
    """Give the stored entry the new one's content, and return whether anything changed."""
    old = write.entry
    before, files = storage.state_of(old), sidetables.files_of(old)
    is_standing = old.is_standing
    old.text, old.title, old.kind = new.text, new.title, new.kind
    old.status, old.superseded_by = Status.ACTIVE, None
    old.tags, old.local = [*old.tags, *new.tags], old.local or new.local
    storage.normalise(old)
    if storage.state_of(old) == before and files == write.attachments and not old.stale_reason:
        return False
    if is_standing:
        actor.require_person("change a pinned entry or a standing rule")
    storage.sign(old, actor)
    old.author, old.author_kind = new.author, new.author_kind
    storage.refuse_twin(old)
    storage.save(actor, write, "edited")
    return True
