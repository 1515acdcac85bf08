"""Imports the sessions, tasks and events of one bus as history, without waking any session."""

from dataclasses import dataclass, field

from aisquare_site.transfer import provenance
from aisquare_site.transfer.importers import report
from aisquare_site.transfer.importers.base import ImportRun
from aisquare_site.transfer.models import Provenance
from bus import backends
from bus.models import Bus, Event, Session, Task
from bus.tasks import dependencies
from memory.background import wake_worker
from memory.core.errors import AisquareError
from memory.projects import places

COMPARED = ("title", "detail", "status", "role", "priority", "claimed_by")
DERIVED = ("title_digest", "claim_expires_at", "last_worker", "blocked_reason", "closed_at")


@dataclass
class BusImporter:
    """Saves redacted rows for one bus. The rows refer to one another by their ids."""

    source: str
    place: places.Place
    sessions: list[Session] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)
    needs: dict[str, list[str]] = field(default_factory=dict)
    events: list[tuple[Event, str]] = field(default_factory=list)

    def apply(self, run: ImportRun) -> None:
        bus = Bus.objects.get_or_create(project=places.register(self.place))[0]
        if backends.of(bus).spans_machines:
            run.report.warnings.append(
                f"The tasks and log of {bus} were left out, as its bus is on the team server. "
                "Run `aisquare project disconnect`, import again, and put it back online."
            )
            return
        tasks = self._save_tasks(run, bus)
        self._save_events(run, bus, tasks)
        self._save_sessions(run, bus)
        if bus.mode == Bus.Mode.UNUSED:
            bus.mode = Bus.Mode.ON
        bus.save(update_fields=["mode", "last_seq"])

    def _save_tasks(self, run: ImportRun, bus: Bus) -> dict[str, Task]:
        theirs = {task.uid: task for task in self.tasks}
        known = provenance.known(map(provenance.key_of, theirs))
        rows = provenance.among(Task.objects.prefetch_related("needs"), "uid", theirs)
        here = {task.uid: task for task in rows}
        keys = set(bus.tasks.filter(key_is_explicit=True).values_list("key", flat=True))
        saved = []
        for uid, task in theirs.items():
            marks = _marks(task, self.needs.get(uid, []))
            if old := here.get(uid):
                reason = _reason_to_skip(old, marks, known.get(provenance.key_of(uid)))
                action = report.SKIPPED if reason else report.UPDATED
                run.report.add(action, "task", task.title, uid, reason)
                if reason:
                    continue
                for name in (*COMPARED, *DERIVED, "updated_at"):
                    setattr(old, name, getattr(task, name))
                old.untrusted_source = task.untrusted_source or old.untrusted_source
                old.save()
                old.needs.clear()
            else:
                task.bus, here[uid] = bus, task
                task.key_is_explicit &= task.key not in keys
                keys |= {task.key} if task.key_is_explicit else set()
                run.report.add(report.CREATED, "task", task.title, uid)
            saved.append((here[uid], marks))
        Task.objects.bulk_create([task for task, _ in saved if task.pk is None])
        provenance.save([self._link_needs(run, task, marks, here) for task, marks in saved])
        return here

    def _link_needs(
        self, run: ImportRun, task: Task, theirs: str, here: dict[str, Task]
    ) -> Provenance:
        needs = [here[uid] for uid in self.needs.get(task.uid, []) if uid in here]
        try:
            if needs:
                dependencies.refuse_cycle(task, needs)
        except AisquareError as problem:
            run.report.warnings.append(f"{problem.message} It came without its needs.")
            needs = []
        if needs:
            task.needs.set(needs)
        return Provenance(
            key=provenance.key_of(task.uid),
            source=self.source,
            path=run.report.path,
            uid=task.uid,
            theirs=theirs,
            ours=_marks(task, [need.uid for need in needs]),
        )

    def _save_events(self, run: ImportRun, bus: Bus, tasks: dict[str, Task]) -> None:
        uids = (event.uid for event, _ in self.events)
        here = {event.uid for event in provenance.among(Event.objects.only("uid"), "uid", uids)}
        new = []
        for event, task_uid in self.events:
            if event.uid in here:
                run.report.add(report.SKIPPED, "event", event.text, event.uid, report.UNCHANGED)
                continue
            here.add(event.uid)
            bus.last_seq += 1
            event.bus, event.seq, event.task = bus, bus.last_seq, tasks.get(task_uid)
            if not run.actor.is_person:
                event.actor_kind = run.actor.kind
            new.append(event)
            run.report.add(report.CREATED, "event", event.text, event.uid)
        if Event.objects.bulk_create(new):
            wake_worker()

    def _save_sessions(self, run: ImportRun, bus: Bus) -> None:
        theirs = {session.pk: session for session in self.sessions}
        here = {session.pk for session in provenance.among(Session.objects.all(), "pk", theirs)}
        for key, session in theirs.items():
            session.owner_id, session.project_id, session.bus = run.actor.user_id, bus.pk, bus
            session.cursor = session.inbox_cursor = bus.last_seq
            reason = report.ALREADY_HERE if key in here else ""
            action = report.SKIPPED if reason else report.CREATED
            run.report.add(action, "session", str(session), reason=reason)
        Session.objects.bulk_create([one for key, one in theirs.items() if key not in here])


def _marks(task: Task, needs: list[str]) -> str:
    fields = {name: getattr(task, name) for name in COMPARED}
    return provenance.marks(fields | {"needs": sorted(needs)})


def _reason_to_skip(task: Task, theirs: str, before: Provenance | None) -> str:
    if before is None:
        return report.ALREADY_HERE
    if before.theirs == theirs:
        return report.UNCHANGED
    is_untouched = before.ours == _marks(task, [need.uid for need in task.needs.all()])
    return "" if is_untouched else report.CHANGED_TWICE
