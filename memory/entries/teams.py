"""What a write may do to an entry that a team shares."""

import secrets
from collections.abc import Sequence
from itertools import pairwise

from memory.access import signatures, viewers
from memory.access.actors import Actor, ActorKind
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import OWNER_ID, Entry, Kind, Revision, Status, User
from memory.models.entries import LOGS
from memory.rules.models import Rule
from memory.sync import links
from memory.sync.models import Synced
from memory.wiki.models import Page

REPEATED = "repeated"
_STORED = ("uid", "owner_id", "project_id", "local", "teammate", "kind", "status", "pinned")


def is_shared(entry: Entry) -> bool:
    return entry.project_id is not None and not entry.local


def is_teammates(actor: Actor, entry: Entry) -> bool:
    """Whether it is shared, and another user added it or wrote any of it."""
    name = signatures.teammate_of(actor)
    is_signed = (entry.owner_id, entry.teammate) == (actor.user_id, name)
    return is_shared(entry) and not (is_signed and _later_writers(entry) <= {name})


def _later_writers(entry: Entry) -> set[str]:
    """Who changed its words or said them again. The store's own user is ""."""
    if not (names := list(User.objects.exclude(pk=OWNER_ID).values_list("username", flat=True))):
        return set()
    authors = {
        revision.author
        for before, revision in pairwise(Revision.objects.filter(entry=entry).iterator(20))
        if revision.words != before.words or revision.action == REPEATED
    }
    return {next((name for name in names if _is_of(author, name)), "") for author in authors}


def _is_of(author: str, user: str) -> bool:
    return signatures.unsigned(author, user) != author or author.endswith(f"~{user}")


def stored(actor: Actor, entry: Entry) -> Entry | None:
    """The entry as it is before this change, if the change is someone's own act on a team."""
    if entry.arrives_from or actor.kind == ActorKind.SYSTEM:
        return None
    return Entry.objects.filter(pk=entry.pk, uid=entry.uid).only(*_STORED).first()


def takes_from_team(actor: Actor, old: Entry, new: Entry) -> bool:
    return (new.local or new.project_id != old.project_id) and is_teammates(actor, old)


def detach(actor: Actor, old: Entry, entry: Entry) -> Rule | None:
    """Turn `entry` into an unsaved copy of itself. Returns its rule, to be saved after it."""
    name, whose = entry.short_id, f"{old.teammate}'s" if old.teammate else "a teammate's too"
    if entry.kind == Kind.SKILL:
        from memory.skills import sidetables

        if entry.project_id == old.project_id:
            message = f"Skill {name} is {whose}. To keep your own, use `aisquare context promote`."
            raise AisquareError("not_allowed", message, entry.uid)
        entry.bundle = entry.bundle or sidetables.files_of(entry)
    rule = Rule.objects.filter(entry=entry).first()
    page = {field: getattr(Page.of(entry), field) for field in Page.REVISED}
    entry.pk, entry._state.adding, entry._state.fields_cache = None, True, {}
    entry.uid, entry.revision, entry.owner_id = "", 1, actor.user_id
    entry.disputed = entry.clashed = False
    if entry.project_id == old.project_id:
        # A pool holds a text once, and the original keeps that place.
        entry.fingerprint = secrets.token_hex(16)
    if entry.kind == Kind.PAGE:
        Page(entry=entry, **page)
    entry.warn(f"Entry {name} is {whose}, so it stays with the team. This is your copy.")
    return rule


def refuse_private_successor(actor: Actor, old: Entry, new: Entry) -> None:
    successor = new.superseded_by if new.status != old.status else None
    if successor and takes_from_team(actor, old, successor):
        message = (
            f"Entry {old.short_id} is a teammate's, and the team would not see what replaces it. "
            "Share the new entry in this project, or keep both."
        )
        raise AisquareError("not_allowed", message, old.uid)


def warn_if_unshareable(entries: Sequence[Entry]) -> None:
    """Tell the author of a new entry that the team's server will not take it."""
    own = [e for e in entries if is_shared(e) and not (e.arrives_from or e.chatter)]
    lacking = {key: _lacking(key) for key in {entry.project_id or "" for entry in own}}
    for entry in own:
        if missing := _missing(lacking[entry.project_id or ""], entry, entry):
            entry.warn(
                f"Only this machine has it: sharing it needs the capability `{missing}`. "
                "It is sent once an admin gives you that."
            )


def require_right(old: Entry, new: Entry) -> None:
    """Refuse a change to one of the team's entries that its server would refuse."""
    if missing := missing_right(old, new):
        message = (
            f"You may not change {new.short_id}, which the team shares. That needs the capability "
            f"`{missing}`. Ask an admin, then run `aisquare sync`."
        )
        raise AisquareError("not_allowed", message, new.uid)


def missing_right(old: Entry, new: Entry) -> str:
    if not (old.project_id and is_shared(old) and is_shared(new)) or old.kind in LOGS:
        return ""
    missing = _missing(_lacking(old.project_id), old, new)
    return missing if missing and Synced.objects.filter(entry=old, base__gt="").exists() else ""


def _missing(lacking: set[str], old: Entry, new: Entry) -> str:
    is_removal = new.status == Status.DELETED != old.status
    needed = [Capability.DELETE if is_removal else Capability.WRITE]
    needed += [Capability.PIN] * (old.is_standing or new.is_standing)
    return next((need.value for need in needed if need in lacking), "")


def _lacking(project_id: str) -> set[str]:
    return set() if viewers.current() else links.lacking(project_id)
