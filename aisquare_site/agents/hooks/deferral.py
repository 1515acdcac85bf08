"""What a hook could not record while the store was locked waits in a file for the next hook."""

import json
import os
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from django.utils import timezone

from aisquare_site.agents.hooks import directives, fallbacks, faults, session_lookup
from aisquare_site.agents.hooks import events as names
from aisquare_site.agents.hooks.events import HookEvent
from aisquare_site.agents.hooks.fallbacks import Handlers
from bus.context import BusContext
from memory.core import caller, credentials, frames, ids, intake, limits, paths, textfiles
from memory.models import Receipt
from memory.projects import capture, traffic
from memory.store import busy, failures
from memory.store.transactions import writing

KEPT = (names.PROMPT, names.STOP, names.SESSION_END, names.AFTER_TOOL)
# These come between a model and its tool, and record nothing that has an order.
HURRIED = (names.BEFORE_TOOL, names.SUBAGENT_START)
MOST_WAITING = 1_000
_WORDS = (
    "name",
    "agent",
    "session_id",
    "transcript_path",
    "cause",
    "in_subagent",
    "succeeded",
    "scripted",
)
_FOLDERS = ("folder", "launch_folder")


def answer(handlers: Handlers, event: HookEvent) -> str:
    """Older events go first, so that a stop never lands after the prompt that followed it."""
    try:
        if event.name not in HURRIED:
            catch_up(handlers)
    except failures.STORE_ERRORS as problem:
        if event.name in KEPT and busy.is_busy(problem):
            return _put_off(event, problem)
        # The others have an answer of their own for a store that cannot be written.
    try:
        if credentials.exist():
            from aisquare_site.agents.hooks import team_server

            return team_server.around(handlers[event.name], event)
        return handlers[event.name](event)
    except failures.STORE_ERRORS as problem:
        if event.name in KEPT and busy.is_busy(problem):
            return _put_off(event, problem)
        raise


def catch_up(handlers: Handlers) -> None:
    for file in _waiting():
        # The resident commits only as a call ends, which is after the file would be gone.
        caller.current().require_own_process()
        try:
            with writing():
                # Two hooks may find the same file, and one may be killed before it removes it.
                if Receipt.objects.get_or_create(pk=file.stem, defaults={"exit_code": 0})[1]:
                    _replay(handlers, _read(file))
        except FileNotFoundError:
            continue
        except Exception as problem:
            # It waits for a store that fails, but a fault of its own must not hold up the rest.
            if failures.explain(problem).code.startswith("store_"):
                raise
            faults.record("a deferred hook", problem)
        file.unlink(missing_ok=True)


def _replay(handlers: Handlers, event: HookEvent) -> None:
    if session_lookup.known(event):
        handlers[event.name](event)
    elif event.name == names.PROMPT:
        # Its role is in its own environment, so the session joins at its own next hook.
        ctx = session_lookup.known_or_new(event)
        traffic.capture_prompt(
            ctx.actor, ctx.place, event.prompt, event.deferred_at, scripted=event.scripted
        )
        directives.apply(event, ctx, directives.heard(event))


def _put_off(event: HookEvent, problem: BaseException) -> str:
    caller.current().require_own_process()
    if len(_waiting()) >= MOST_WAITING:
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
    """A check is proved by its command also while capture is off."""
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
    """Oldest first, since an id starts with a clock."""
    folder = paths.deferred()
    with suppress(OSError):
        return sorted(folder / name for name in os.listdir(folder) if name.endswith(".json"))
    return []
