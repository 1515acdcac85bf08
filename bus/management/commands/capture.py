"""The `capture` command. It is in this app because it can name a session."""

import shlex
from argparse import Namespace
from collections.abc import Callable, Iterator
from dataclasses import replace

from bus import context
from bus.models.sessions import short_session
from memory.cli.arguments import Arg, Either, action
from memory.cli.base import AisquareCommand
from memory.cli.output import facts
from memory.core import config, text
from memory.core.errors import AisquareError
from memory.core.parsers import dateparse
from memory.entries import retention
from memory.models import Pause, Project
from memory.models.capture import PauseScope
from memory.projects import capture, places

OPTIONAL_VALUE = {"nargs": "?", "const": ""}
WHERE = Either(
    Arg("--project", **OPTIONAL_VALUE, metavar="NAME", help="Only this project, or the one named."),
    Arg("--session", **OPTIONAL_VALUE, metavar="ID", help="Only this session, or the one named."),
)


class Command(AisquareCommand):
    help = "Control what is recorded by itself: prompts, turns and commits."

    @action("Show whether capture is on here, and what is kept how long.", "capture status", WHERE)
    def status(self, args: Namespace) -> None:
        self._report(_located(args)[0], self.out.show)

    @action(
        "Record nothing for a while, or until `resume`.",
        "capture pause --project --for 2h",
        WHERE,
        Arg("--for", dest="length", metavar="SPAN", help="Resume by itself after 30m, 2h, 7d…"),
    )
    def pause(self, args: Namespace) -> None:
        ctx, switch = _located(args)
        length = None if args.length is None else dateparse.span(args.length)
        capture.pause(ctx.actor, switch, length)
        self._report(ctx, self.out.confirm)

    @action("End a pause.", "capture resume --project", WHERE)
    def resume(self, args: Namespace) -> None:
        ctx, switch = _located(args)
        capture.resume(ctx.actor, switch)
        self._report(ctx, self.out.confirm)

    @action("Record nothing until `start`. What is stored stays.", "capture stop --project", WHERE)
    def stop(self, args: Namespace) -> None:
        ctx, switch = _located(args)
        capture.stop(ctx.actor, switch)
        self._report(ctx, self.out.confirm)

    @action("Record again, after a stop or a pause.", "capture start", WHERE)
    def start(self, args: Namespace) -> None:
        ctx, switch = _located(args)
        capture.start(ctx.actor, switch)
        self._report(ctx, self.out.confirm)

    def _report(
        self, ctx: context.BusContext, show: Callable[[object, Iterator[str]], None]
    ) -> None:
        project, session_id = ctx.place.project, ctx.session.pk if ctx.session else ""
        state, pauses = capture.state(project.pk, session_id), list(capture.in_force())
        data = {
            "capturing": state == "on",
            "state": state,
            "enabled": config.get(capture.SETTING),
            "project_id": project.pk,
            "session_id": session_id or None,
            "pauses": pauses,
            "retention": config.nested()["retention"],
        }
        where = f"session {short_session(session_id)}" if session_id else project.name
        show(data, _lines(f"Capture is {state} for {where}.", pauses))


def _located(args: Namespace) -> tuple[context.BusContext, capture.CaptureSwitch]:
    """Return the context and the switch that the options name. The caller stays the actor."""
    ctx = context.for_command()
    if args.project is not None:
        place = places.by_name(args.project) if args.project else ctx.place
        if args.method != "status":
            places.register(place)
        return context.at(ctx.actor, place), capture.CaptureSwitch(
            PauseScope.PROJECT, place.project.pk
        )
    if args.session is None:
        return ctx, capture.CaptureSwitch()
    if not args.session and not ctx.session:
        message = "This is no agent's session. Give --session an id from `aisquare board`."
        raise AisquareError("missing_session", message)
    session = context.find_session(args.session or ctx.actor.session_id)
    meant = replace(context.of_session(session, ctx.actor.surface), actor=ctx.actor)
    return meant, capture.CaptureSwitch(PauseScope.SESSION, session.pk)


def _lines(headline: str, pauses: list[Pause]) -> Iterator[str]:
    yield headline
    if not config.get(capture.SETTING):
        yield "  stopped for everything, until `aisquare capture start`"
    yield from (f"  {_pause_line(pause)}" for pause in pauses)
    kept = {"prompts": config.get(retention.PROMPTS), "activity": config.get(retention.ACTIVITY)}
    yield from facts(
        (what, f"kept for {text.count(days, 'day') if days else 'ever'}")
        for what, days in kept.items()
    )


def _pause_line(pause: Pause) -> str:
    what, option = "everything", ""
    if pause.reach == PauseScope.PROJECT:
        project = Project.objects.filter(pk=pause.target).first()
        name = project.name if project else pause.target
        what, option = f"project {name}", f" --project {shlex.quote(name)}"
    elif pause.reach == PauseScope.SESSION:
        name = short_session(pause.target)
        what, option = f"session {name}", f" --session {shlex.quote(name)}"
    until = f"`aisquare capture {'start' if pause.stopped else 'resume'}{option}`"
    if pause.ends_at:
        until = f"{pause.ends_at:%Y-%m-%d %H:%M} UTC or {until}"
    return f"{pause.state} for {what}, until {until}"
