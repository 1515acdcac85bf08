"""Saves hook events to files while the store is locked, and replays them in a later hook."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from django.utils import timezone

from aisquare_site.agents.hooks import directives, events, fallbacks, faults, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from aisquare_site.agents.hooks.fallbacks import Handlers
from bus.context import BusContext
from memory.core import caller, credentials, frames, ids, intake, limits, paths, textfiles
from memory.models import Receipt
from memory.projects import capture, traffic
from memory.store import busy, failures
from memory.store.transactions import writing

KEPT = (events.PROMPT, events.STOP, events.SESSION_END, events.AFTER_TOOL)
# These hooks delay a tool call and record nothing whose order matters, so they replay nothing.
HURRIED = (events.BEFORE_TOOL, events.SUBAGENT_START)
MAX_WAITING = 1_000
_WORDS = (
    "name",
    "agent",
    "session_id",
    "transcript_path",
    "cause",
    "in_subagent",
    "succeeded",
    "scripted",
    "shell",
)
_FOLDERS = ("folder", "launch_folder")


def answer(handlers: Handlers, event: HookEvent) -> str:
    """Run the event's handler, or defer the event if the store is locked.

    Deferred events are replayed first, so that a stop is never recorded after the next prompt.
    """
    try:
        if event.name not in HURRIED:
            catch_up(handlers)
    except failures.STORE_ERRORS as problem:
        if event.name in KEPT and busy.is_busy(problem):
            return _put_off(event, problem)
        # The other handlers cope with an unwritable store themselves.
    try:
        if credentials.exist():
            # Hooks load the team server's client only if there is a login.
            from aisquare_site.agents.hooks import team_server

            return team_server.around(handlers[event.name], event)
        return handlers[event.name](event)
    except failures.STORE_ERRORS as problem:
        if event.name in KEPT and busy.is_busy(problem):
            return _put_off(event, problem)
        raise


def catch_up(handlers: Handlers) -> None:
    """Replay the deferred events, oldest first, each exactly once."""
    for file in _waiting():
        # Not in the resident: it commits at the end of a call, after the file would have been
        # deleted.
        caller.current().require_own_process()
        try:
            with writing():
                # Two hooks may find the same file, and one may be killed before it removes it.
                if Receipt.objects.get_or_create(pk=file.stem, defaults={"exit_code": 0})[1]:
                    _replay(handlers, _read(file))
        except FileNotFoundError:
            continue
        except Exception as problem:
            # Keep the file if the store failed. Drop it on any other error, so that it cannot block
            # later events.
            if failures.explain(problem).code.startswith("store_"):
                raise
            faults.record("a deferred hook", problem)
        file.unlink(missing_ok=True)


def _replay(handlers: Handlers, event: HookEvent) -> None:
    if session_lookup.known(event):
        handlers[event.name](event)
    elif event.name == events.PROMPT:
        # Do not register the session: its role is in its own environment, so its next hook does
        # that.
        ctx = session_lookup.known_or_new(event)
        traffic.capture_prompt(
            ctx.actor, ctx.place, event.prompt, event.deferred_at, scripted=event.scripted
        )
        directives.apply(event, ctx, directives.heard(event))


def _put_off(event: HookEvent, problem: BaseException) -> str:
    """Write the event to a file, and return what the session can be told meanwhile."""
    caller.current().require_own_process()
    if len(_waiting()) >= MAX_WAITING:
        raise problem
    ctx = session_lookup.known_or_new(event)
    event = replace(event, folder=event.folder or ctx.place.top)
    fields = {name: getattr(event, name) for name in _WORDS} | _redacted(event, ctx)
    fields |= {name: str(getattr(event, name) or "") for name in _FOLDERS}
    fields |= {"files": list(map(str, event.files)), "deferred_at": timezone.now().isoformat()}
    file = paths.private_folder(paths.deferred()) / f"{ids.new('hook')}.json"
    textfiles.write_atomic(file, json.dumps(fields).encode())
    if isinstance(event, fallbacks.UnheardEvent) or not fields["prompt"]:
        return ""
    return directives.promised(directives.heard(event))


def _redacted(event: HookEvent, ctx: BusContext) -> dict[str, str]:
    """Return the event's texts, redacted and bounded.

    The command is kept even while capture is off, because it may prove a task's check.
    """
    is_on = capture.is_on(ctx.place.project.pk, event.session_id)
    said = {"prompt": event.prompt * is_on, "closing_words": event.closing_words * is_on}
    return {
        name: intake.excerpt(
            frames.strip_injected(words[: traffic.SCANNED_CHARS]), limits.PROMPT_CHARS
        )
        for name, words in (said | {"command": event.command}).items()
    }


def _read(file: Path) -> HookEvent:
    fields = json.loads(file.read_bytes())
    fields |= {name: Path(fields[name]) if fields[name] else None for name in _FOLDERS}
    fields["files"] = tuple(map(Path, fields["files"]))
    fields["deferred_at"] = datetime.fromisoformat(fields["deferred_at"])
    return fallbacks.UnheardEvent(**fields)


def _waiting() -> list[Path]:
    """Return the deferred events' files, oldest first. Their names start with a timestamp."""
    folder = paths.deferred()
    with suppress(OSError):
        return sorted(folder / name for name in os.listdir(folder) if name.endswith(".json"))
    return []
