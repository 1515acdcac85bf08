"""Adds `verify` and `review` to `aisquare context`, since `memory` cannot import this app."""

from argparse import Namespace
from collections.abc import Iterator

from memory.cli import entries
from memory.cli.arguments import AS, action, flag
from memory.core import text
from memory.entries import edits, review_queue, selectors
from memory.management.commands import context
from memory.models import Entry, Status
from memory.models.projects import storable
from memory.projects import freshness, scope
from snapshots.staleness import marks


class Command(context.Command):
    @action(
        "Confirm that an entry holds for the code as it is now.",
        "context verify 1bcfc0",
        entries.REFS,
        AS,
    )
    def verify(self, args: Namespace) -> None:
        here = scope.resolve(args.acting_as)
        warnings: list[str] = []
        entry = edits.verify(here.actor, selectors.get(args.ref), here.place, warnings=warnings)
        self.out.confirm(entry, f"Verified: {entries.summary(entry)}")
        for warning in warnings:
            self.out.warn(warning)

    @action(
        "Check entries against the code, and list what waits for a person.",
        "context review",
        flag("--stale", help="Only stale entries."),
        flag("--verify", help="Confirm all the stale entries, and list those."),
    )
    def review(self, args: Namespace) -> None:
        self.out.caller.require_own_process()
        here = scope.resolve()
        if args.verify:
            here.actor.require_person("verify every stale entry at once")
        marks.check(here.place.project.pk, afresh=True)
        ours = Entry.objects.in_scope(here.actor.user_id, here.place.project.pk)
        doubtful = marks.watched().exclude(
            checkout=storable(here.place.top), reason="", project=here.place.project.pk
        )
        tied = ours.filter(pk__in=doubtful.values("entry"))
        rows = list((tied | ours.filter(review_queue.WAITING)).order_by("created_at", "pk"))
        freshness.look(rows, here.place)
        stale = [row for row in rows if row.stale_reason]
        if args.verify:
            done = [edits.verify(here.actor, row, here.place) for row in stale]
            self.out.confirm(done, f"Verified {text.count(len(done), 'entry', 'entries')}.")
            return
        others = [row for row in rows if review_queue.is_waiting(row) and not row.stale_reason]
        queue = stale if args.stale else stale + others
        self.out.show(queue, _grouped(queue))
        if not queue:
            self.out.hint("Nothing is out of date." if args.stale else "Nothing waits for review.")


def _grouped(queue: list[Entry]) -> Iterator[str]:
    groups: dict[str, list[Entry]] = {}
    for entry in queue:
        groups.setdefault(_heading(entry), []).append(entry)
    for number, (heading, rows) in enumerate(groups.items()):
        yield ("\n" if number else "") + heading
        yield from (f"  {entries.summary(row)}" for row in rows)


def _heading(entry: Entry) -> str:
    if entry.stale_reason:
        return "Stale. If one still holds, `aisquare context verify ID`; if not, edit or remove it."
    if entry.status == Status.PROPOSED:
        return "Proposed. One applies after `aisquare context approve ID`."
    return "Saved by agents, and in use. Accept one with `aisquare context approve ID`."
