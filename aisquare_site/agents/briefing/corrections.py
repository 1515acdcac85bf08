"""Tells a session that an entry it was sent has changed or ended, and of teammates' new rules."""

from collections.abc import Iterator

from django.db.models import Exists, OuterRef, Q, QuerySet

from aisquare_site.agents.briefing import compose, ledger
from aisquare_site.agents.briefing.entries import entry_lines
from bus import context
from bus.context import BusContext
from bus.models import Session
from memory.core import frames, ids, text
from memory.core.budget import BriefingItem, BriefingSection, fit
from memory.models import Entry, Kind, Revision, Status
from memory.models.entries import LOGS, scope_of
from memory.models.prepared import Prepared, Slot
from memory.playbook import ratings
from memory.store.busy import writing_if_free
from memory.sync.models import Synced

ENDED_BYTES = 300
TRIGGER = "correction"
BUDGET, ENTRY_BYTES = 1_500, 400
HEADING = "Memory has changed since you were briefed. This replaces what you were told:"
LEFT_OUT = "More has changed. See `aisquare rule list` and `aisquare context list`."
MAX_READ = 50
# Once this many revisions that do not concern a session have piled up, its cursor is moved past
# them.
MAX_SKIPPED = 200


def mark_current(ctx: BusContext) -> None:
    """Mark the session as knowing every revision so far. Call it in the briefing's transaction."""
    if ctx.session:
        context.update_session(ctx.session, revision_cursor=_latest(), erased_rules=[])


def before_purge(entry: Entry) -> None:
    """Note a purged rule's id on the sessions that have it, since it leaves no revision."""
    for session in Session.objects.live() if entry.is_standing else ():
        if entry.uid in ledger.of_session(session).entries:
            context.update_session(session, erased_rules=[*session.erased_rules, entry.uid])


def deliver(ctx: BusContext) -> str:
    """Return the corrections that are due, and record them. Usually there are none."""
    session = ctx.session
    if session is None or not _is_behind(ctx, session):
        return ""
    with writing_if_free() as is_free:
        # Read the session again under the lock, so that parallel hooks do not both deliver.
        stored = context.known_session(session.pk) if is_free else None
        if stored is None:
            return ""
        items = list(_items(ctx, stored))
        mark_current(ctx)
        if not items:
            return ""
        section = BriefingSection(HEADING, items, is_binding=True)
        fit([section], BUDGET - text.size(frames.frame(frames.MEMORY_TAG, [LEFT_OUT])))
        lines = [*section.lines(), LEFT_OUT] if section.left_out else section.lines()
        said = frames.frame(frames.MEMORY_TAG, lines)
        compose.record(ctx, compose.assemble(said, BUDGET, [section], None), TRIGGER)
    return said


def _is_behind(ctx: BusContext, session: Session) -> bool:
    """Return whether any revision since the session's cursor may concern it. This only reads."""
    cursor, latest = session.revision_cursor, _latest()
    if session.erased_rules or cursor is None or not 0 <= latest - cursor <= MAX_SKIPPED:
        return True
    pools = {"project": ctx.place.project.pk, "user": scope_of(ctx.actor.user_id, None)}
    return latest > cursor and bool(_by_others.count(after=cursor, session=session.pk, **pools))


def _items(ctx: BusContext, session: Session) -> Iterator[BriefingItem]:
    """Yield the corrections. Ended entries come first, since acting on those does the most harm."""
    for uid in session.erased_rules:
        yield BriefingItem(f"- [{ids.short(uid)}] no longer holds. Disregard it.")
    if (cursor := session.revision_cursor) is None:
        return
    sent = set(ledger.of_session(session).entries)
    later = Revision.objects.filter(entry=OuterRef("pk"), pk__gt=cursor)
    changed = Entry.objects.filter(Exists(later.exclude(session_id=session.pk)))
    new: dict[str, Entry] = {}
    for entry in changed.filter(uid__in=sent, aged=False).exclude(kind__in=LOGS)[:MAX_READ]:
        was = entry.revisions.filter(pk__lte=cursor).last()
        if was is None:
            continue
        was_active = was.attributes.get("status") == Status.ACTIVE
        if entry.status == Status.ACTIVE:
            if not was_active or _is_reworded(entry, was):
                yield entry_lines.item(entry, "changed", ENTRY_BYTES, ["now reads"])
        elif was_active:
            successor = entry.superseded_by
            if successor and successor.status == Status.ACTIVE and successor.uid not in sent:
                new[successor.uid] = successor
            yield _ended(entry, was)
    here = changed.in_scope(ctx.actor.user_id, ctx.place.project.pk)
    for entry in _from_the_team(here.exclude(uid__in=sent)):
        if not ratings.is_in_doubt(entry):
            new[entry.uid] = entry
    for entry in new.values():
        yield entry_lines.item(entry, "new since the briefing", ENTRY_BYTES, ["new"])


def _from_the_team(entries: QuerySet[Entry]) -> Iterator[Entry]:
    """Yield the synced rules and pinned entries that a briefing would now hold.

    Rules with globs are left out, since they are shown at a matching tool call.
    """
    is_synced = Q(teammate__gt="") | Exists(Synced.objects.filter(entry=OuterRef("pk")))
    # One query for each, so that both use an index.
    for is_standing in (Q(pinned=True), Q(kind=Kind.RULE) & ~Q(rule__acts=True)):
        yield from entries.filter(is_synced, is_standing, status=Status.ACTIVE)[:MAX_READ]


def _is_reworded(entry: Entry, was: Revision) -> bool:
    """Return whether the words that the session saw have changed.

    Of an unpinned page or skill it saw only the name.
    """
    if entry.kind in (Kind.PAGE, Kind.SKILL) and not entry.pinned:
        return False
    return entry.words != was.words


def _ended(entry: Entry, was: Revision) -> BriefingItem:
    successor = entry.superseded_by
    fate = f"was replaced by [{successor.short_id}]" if successor else "no longer holds"
    line = f"- [{entry.short_id}] {fate}. Disregard: {frames.flat(was.words[:4_000])}"
    rest = f"aisquare context history {entry.short_id}"
    return BriefingItem(line, entry.uid, "ended", entry.pool, rest).cut_to(ENDED_BYTES)


def _latest() -> int:
    return next((key for (key,) in _newest.tuples()), 0)


@Prepared
def _newest() -> QuerySet[Revision]:
    return Revision.objects.only("pk").order_by("-pk")[:1]


@Prepared
def _by_others() -> QuerySet[Revision]:
    later = Revision.objects.filter(pk__gt=Slot("after")).exclude(session_id=Slot("session"))
    entries = Entry.objects.filter(pk=OuterRef("entry"), chatter=False).exclude(kind__in=LOGS)
    ours = entries.filter(scope__in=[Slot("project"), Slot("user")])
    return later.filter(Exists(ours)).only("pk").order_by()[:1]
