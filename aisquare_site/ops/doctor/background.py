"""Checks of background jobs, connectors and gbrain."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from aisquare_site.ops.doctor.results import OK, WARN, CheckResult
from aisquare_site.transfer.models import Connector
from bus.distill import gbrain, pages
from bus.distill.recipes import RECIPES
from bus.models import Bus, Event
from memory.access.actors import JOB
from memory.background import runfiles, worker_is_wanted
from memory.core import caller, text
from memory.core.errors import AisquareError
from memory.store import location

FAILURES_SHOWN_FOR = timedelta(days=7)
OVERDUE = timedelta(minutes=1)
DRAIN = "`aisquare worker --drain`"


def jobs() -> Iterator[CheckResult]:
    if not location.exists():
        return
    # This needs django-q2's app, and `aisquare --help` loads this module without it.
    from memory.background import queue

    is_running = runfiles.is_held(runfiles.WORKER) or runfiles.is_held(runfiles.TURN)
    # A drain would wait for whoever has the turn.
    repair = None if runfiles.is_held(runfiles.TURN) else _drain
    if failures := queue.standing_failures(timezone.now() - FAILURES_SHOWN_FOR):
        last = failures[0]
        detail = (
            f"{text.count(len(failures), 'job')} failed; the last, {last.group or last.func}, "
            f"{text.ago(last.stopped)}: {text.shorten(text.one_line(queue.cause_of(last)), 300)}"
        )
        yield CheckResult(
            "jobs",
            WARN,
            detail,
            f"Put that right and run {DRAIN}. The admin has the traceback.",
            repair,
        )
    elif not is_running and (late := _overdue_events()):
        detail = f"no worker has distilled {text.count(late, 'event')}"
        yield CheckResult(
            "jobs",
            WARN,
            detail,
            f"Run {DRAIN}. A worker that fails says why in {runfiles.path(runfiles.LOG)}.",
            repair,
        )
    elif not is_running and (stuck := queue.rows()):
        detail = f"no worker is running the {text.count(len(stuck), 'job')} in the queue"
        yield CheckResult("jobs", WARN, detail, f"Run {DRAIN}.", repair)
    else:
        idle = "starts when there is work" if worker_is_wanted() else "is turned off"
        yield CheckResult(
            "jobs", OK, f"no job has failed; the worker {'is running' if is_running else idle}"
        )


def _drain() -> str:
    # This needs django-q2's app too.
    from memory.background.worker import Worker

    errors: list[str] = []
    Worker(lambda ran: errors.append(ran.error)).drain()
    failed = sum(map(bool, errors))
    return f"Ran {text.count(len(errors), 'job')}{f', of which {failed} failed' if failed else ''}."


def _overdue_events() -> int:
    behind = Bus.objects.local().filter(distilled_seq__lt=F("last_seq"))
    old = Event.objects.filter(kind__in=RECIPES, created_at__lt=timezone.now() - OVERDUE)
    # These make no entry, and so start no worker.
    old = old.exclude(surface=JOB.surface)
    return sum(old.filter(bus=bus, seq__gt=bus.distilled_seq).count() for bus in behind)


def connectors() -> Iterator[CheckResult]:
    if not location.exists():
        return
    for one in Connector.objects.select_related("project").order_by("pk"):
        ran = f"last run {text.ago(one.last_run_at)}" if one.last_run_at else "never run"
        detail = f"{one.name} of {one.project.name}: {one.health}, {ran}"
        if one.health in ("ok", "new", "running"):
            yield CheckResult("connector", OK, detail)
        else:
            fault = one.error or next(iter(one.warnings), "Its last run was cut short.")
            again = f"run `aisquare connectors sync {one.name}` in {one.project.root}"
            yield CheckResult("connector", WARN, detail, f"{fault} Then {again}.")


def brains() -> Iterator[CheckResult]:
    if not gbrain.is_wanted():
        yield CheckResult("brain", OK, "gbrain is turned off by AISQUARE_BRAIN")
        return
    if not gbrain.program():
        yield CheckResult("brain", OK, "gbrain is not on PATH; recall works without it")
        return
    try:
        version = gbrain.version()
    except AisquareError as problem:
        yield CheckResult(
            "brain", WARN, problem.message, "Repair it, or set AISQUARE_BRAIN=0. Nothing is lost."
        )
        return
    buses = list(Bus.objects.select_related("project")) if location.exists() else []
    warnings = [warning for bus in buses for warning in (_mismatch(bus), _backlog(bus)) if warning]
    model = gbrain.wanted_model()
    if model.startswith("openai:") and not caller.current().env.get("OPENAI_API_KEY"):
        detail = "AISQUARE_BRAIN_EMBED is on, but OPENAI_API_KEY is not set"
        warnings.append(
            CheckResult("brain", WARN, detail, "Export the key, or unset AISQUARE_BRAIN_EMBED.")
        )
    made = text.count(sum(gbrain.Brain(bus.pk).exists for bus in buses), "brain")
    detail = f"gbrain {version}, {made}, embeddings {model or 'off'}"
    yield from warnings or [CheckResult("brain", OK, detail)]


def _mismatch(bus: Bus) -> CheckResult | None:
    brain = gbrain.Brain(bus.pk)
    detail = brain.mismatch()
    return CheckResult("brain", WARN, f"{bus}: {detail}", brain.mismatch_fix()) if detail else None


def _backlog(bus: Bus) -> CheckResult | None:
    due = pages.due(bus.pk)
    late = due.filter(event__created_at__lt=timezone.now() - OVERDUE)
    if due.filter(page_tries__gt=0).exists() or (
        late.exists() and not runfiles.is_held(runfiles.TURN)
    ):
        detail = f"{bus}: the brain lacks {text.count(due.count(), 'page')}"
        return CheckResult(
            "brain", WARN, detail, f"Run {DRAIN}, which writes them or says why not."
        )
    return None
