"""Lists open conflicts, and resolves them."""

from django.db.models import Q, QuerySet

from memory.access.actors import Actor
from memory.core import intake
from memory.core.errors import AisquareError
from memory.entries import edits, merges
from memory.models import Entry, Project, Status
from memory.models.entries import scope_of
from memory.projects import places
from memory.rules import succession
from memory.rules.models.conflicts import OPEN, Conflict, open_conflicts
from memory.store.transactions import writing

Resolution = Conflict.Resolution


def open_in(actor: Actor, project: Project) -> QuerySet[Conflict]:
    """Return the open conflicts among the entries of this project and the user pool."""
    scopes = [project.pk, scope_of(actor.user_id, None)]
    here = Q(old__scope__in=scopes, new__scope__in=scopes)
    return Conflict.objects.filter(OPEN, here).select_related("old", "new").order_by("pk")


def count() -> int:
    """Count the open conflicts in all projects."""
    return Conflict.objects.filter(OPEN).count()


def named(entry: Entry, other: Entry | None = None) -> Conflict:
    """Return the entry's one open conflict, or the one with `other`. Raise if that is ambiguous."""
    found = [c for c in open_conflicts(entry) if other in (None, c.other(entry))]
    if not found:
        message = (
            f"Entry {entry.short_id} has no such open conflict. See `aisquare rule conflicts`."
        )
        raise AisquareError("not_found", message, entry.uid)
    # The list names a conflict by its newer entry.
    found = [conflict for conflict in found if conflict.new_id == entry.pk] or found
    if len(found) > 1:
        others = ", ".join(conflict.other(entry).short_id for conflict in found[:5])
        message = f"Entry {entry.short_id} is in conflict with {others}. Name one with --with."
        raise AisquareError("ambiguous_id", message, entry.uid)
    return found[0]


def resolve(
    actor: Actor,
    stale: Conflict,
    how: str,
    text: str | None = None,
    *,
    blocks: bool | None = None,
    everywhere: bool = False,
) -> Entry:
    """Settle a conflict, and return the entry that stands. `text` is the wording of a merge.

    `blocks` says whether that entry takes over a block or ends it. Between a project and the user
    pool only the project changes, unless `everywhere` is set.
    """
    actor.require_person("settle a conflict")
    how = intake.choice(how, "resolution", Resolution.values)
    if text is not None and how != Resolution.MERGE:
        raise AisquareError("invalid_value", "Only a merge takes a text. Leave out --text.")
    if how == Resolution.KEEP and (everywhere or blocks is not None):
        message = "Keeping both changes neither. Leave out --everywhere, --block and --no-block."
        raise AisquareError("invalid_value", message)
    with writing():
        same = Conflict.objects.filter(OPEN, pk=stale.pk, old=stale.old_id, basis=stale.basis)
        if (conflict := same.first()) is None:
            message = "That conflict was settled or changed meanwhile. Look at it again."
            raise AisquareError("conflict", message)
        same.update(resolution=how)
        old, new = conflict.old, conflict.new
        # The side in the user pool, which other projects rely on too.
        shared = None
        if bool(old.project_id) != bool(new.project_id) and not everywhere:
            shared = new if old.project_id else old
        if how == Resolution.KEEP:
            return new if new.status == Status.PROPOSED else edits.approve(actor, new)
        if how == Resolution.MERGE:
            return _merge(actor, conflict, text, shared, blocks)
        winner, loser = (old, new) if how == Resolution.SKIP else (new, old)
        if winner == shared and winner.status == Status.PROPOSED:
            message = (
                f"Rule {winner.short_id} is proposed for every project. To approve it for all: "
                f"aisquare rule resolve {winner.short_id} replace --everywhere"
            )
            raise AisquareError("invalid_state", message, winner.uid)
        if how == Resolution.REPLACE:
            winner = edits.approve(actor, winner)
        _pass_block(actor, conflict, loser, winner, blocks, is_shared=winner == shared)
        if loser == shared:
            _override(loser, winner)
            return winner
        if blocks is False:
            succession.end_block(actor, loser)
        edits.supersede(actor, loser, winner)
        return winner


def _pass_block(
    actor: Actor,
    conflict: Conflict,
    loser: Entry,
    winner: Entry,
    blocks: bool | None,
    *,
    is_shared: bool,
) -> None:
    """Hand the loser's block to the winner. If the two contradict, the person must ask for it."""
    if blocks is False or not (blocks or succession.loses_block(loser, winner)):
        return
    settle = f"aisquare rule resolve {conflict.new.short_id} HOW"
    if is_shared:
        message = (
            f"Rule {winner.short_id} would take over the block in every project. Run `{settle}` "
            "with --block --everywhere for that, or with --no-block to end the block."
        )
        raise AisquareError("invalid_state", message, loser.uid)
    if blocks is None and conflict.kind == Conflict.Clash.CONTRADICTS:
        message = (
            f"Rule {loser.short_id} blocks calls, and {winner.short_id} contradicts it. Run "
            f"`{settle}` with --no-block to end the block, or with --block to hand it on."
        )
        raise AisquareError("invalid_state", message, loser.uid)
    succession.combined([winner, loser], blocks).give_to(actor, winner)


def _merge(
    actor: Actor, conflict: Conflict, text: str | None, shared: Entry | None, blocks: bool | None
) -> Entry:
    pair = [conflict.old, conflict.new]
    draft = merges.proposal(pair)
    if text is None and conflict.kind == Conflict.Clash.CONTRADICTS:
        message = "These contradict each other, so give the merged wording with --text."
        raise AisquareError("invalid_value", message)
    draft.text = draft.text if text is None else text
    if shared is None:
        project = conflict.new.project or conflict.old.project
        place = places.place_of(project or Project())
        return merges.merge(actor, place, pair, draft, blocks=blocks)
    reach = succession.combined(pair, blocks)
    changes = edits.EntryChanges(
        draft.text, kind=draft.kind, pinned=draft.pinned, local=draft.local
    )
    own = edits.approve(actor, edits.edit(actor, conflict.other(shared), changes))
    reach.give_to(actor, own)
    _override(shared, own)
    return own


def _override(shared: Entry, own: Entry) -> None:
    """Turn off an entry of the user pool in one project, for as long as `own` is active there."""
    pair = [shared, own]
    between = Conflict.objects.filter(old__in=pair, new__in=pair)
    between.update(resolution=Resolution.KEEP, overridden=shared)
