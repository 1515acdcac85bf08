"""Decides whether prompts, turns and commits are recorded, and pauses or stops that."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from memory.access.actors import Actor, ActorKind
from memory.core import config
from memory.models import Pause
from memory.models.capture import PauseScope
from memory.models.prepared import Prepared, Slot
from memory.store.transactions import writing

SETTING = "capture.enabled"
# The time of a file or a commit is rounded down, on some disks by two seconds. So what was written
# at the start of a pause can seem to be from before it.
TIME_ROUNDING = timedelta(seconds=2)


@dataclass(frozen=True)
class CaptureSwitch:
    """What a pause covers: everything, a project or a session. Recording needs all three on."""

    reach: str = PauseScope.ALL
    target: str = ""


def is_on(project_id: str, session_id: str = "") -> bool:
    return bool(config.get(SETTING)) and not _pauses_over(project_id, session_id)


def was_on(written_at: datetime, project_id: str, session_id: str = "") -> bool:
    """Return whether capture was surely on when a file with this time was written."""
    pauses = Pause.objects.filter(
        Q(ends_at=None) | Q(ends_at__gt=written_at),
        began_at__lte=written_at + TIME_ROUNDING,
        target__in=["", project_id, session_id],
    )
    return bool(config.get(SETTING)) and not pauses.exists()


def state(project_id: str, session_id: str = "") -> str:
    """Return "on", "paused" or "stopped"."""
    pauses = _pauses_over(project_id, session_id)
    if not config.get(SETTING) or any(pause.stopped for pause in pauses):
        return "stopped"
    return "paused" if pauses else "on"


def in_force() -> QuerySet[Pause]:
    """Return the pauses and stops that apply now."""
    return _in_force(timezone.now()).order_by("pk")


def pause(actor: Actor, switch: CaptureSwitch, length: timedelta | None = None) -> None:
    """Pause capture, in place of any earlier pause. An agent cannot shorten a person's pause."""
    with writing():
        earlier = _of(switch).filter(stopped=False)
        _end(earlier if actor.is_person else earlier.exclude(author_kind=ActorKind.PERSON))
        ends_at = timezone.now() + length if length else None
        Pause.objects.create(**vars(switch), author_kind=actor.kind, ends_at=ends_at)


def stop(actor: Actor, switch: CaptureSwitch) -> None:
    """Stop capture until `start` is called."""
    if switch.reach == PauseScope.ALL:
        _disable(actor)
        return
    with writing():
        if not _of(switch).filter(stopped=True, author_kind=actor.kind).exists():
            Pause.objects.create(**vars(switch), author_kind=actor.kind, stopped=True)


def resume(actor: Actor, switch: CaptureSwitch) -> None:
    """End the pauses of a switch, but not a stop."""
    _lift(actor, _of(switch).filter(stopped=False))


def start(actor: Actor, switch: CaptureSwitch) -> None:
    """Undo both a stop and a pause."""
    if switch.reach == PauseScope.ALL and not config.get(SETTING):
        _enable(actor)
    _lift(actor, _of(switch))


def _disable(actor: Actor) -> None:
    """Turn capture off in the settings, which a person may also edit.

    A `Pause` of no length records when this began, and `_enable` later gives it its end.
    """
    now = timezone.now()
    if config.get(SETTING):
        with writing():
            Pause.objects.create(
                **vars(CaptureSwitch()),
                author_kind=actor.kind,
                stopped=True,
                began_at=now,
                ends_at=now,
            )
    config.save(SETTING, "false")


def _enable(actor: Actor) -> None:
    actor.require_person("start capture")
    with writing():
        stops = Pause.objects.filter(reach=PauseScope.ALL, stopped=True)
        _end(stops.filter(pk__in=stops.order_by("-pk")[:1], ends_at=F("began_at")))
    config.save(SETTING, "true")


def _lift(actor: Actor, pauses: QuerySet[Pause]) -> None:
    with writing():
        if pauses.filter(author_kind=ActorKind.PERSON).exists():
            actor.require_person("turn on capture that a person turned off")
        _end(pauses)


def _end(pauses: QuerySet[Pause]) -> None:
    pauses.update(ends_at=timezone.now())


def _of(switch: CaptureSwitch) -> QuerySet[Pause]:
    return in_force().filter(**vars(switch))


def _pauses_over(project_id: str, session_id: str) -> list[Pause]:
    return _covering(project=project_id, session=session_id, moment=timezone.now())


def _in_force(moment: object) -> QuerySet[Pause]:
    return Pause.objects.filter(Q(ends_at=None) | Q(ends_at__gt=moment), began_at__lte=moment)


@Prepared
def _covering() -> QuerySet[Pause]:
    return _in_force(Slot("moment")).filter(target__in=["", Slot("project"), Slot("session")])
