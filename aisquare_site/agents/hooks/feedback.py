"""Finds comments such as `[aisquare: helpful ID]` in an agent's edit, and records them.

No file is read, because the tool call's arguments hold the text.
"""

import json
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from aisquare_site.agents.hooks import session_lookup
from aisquare_site.agents.hooks.events import AFTER_TOOL, HookEvent
from memory.core import limits
from memory.playbook import markers

# Where each client puts a tool's arguments.
ARGUMENTS = ("tool_input", "toolArgs", "args", "toolCall")
_REPLACED = re.compile(r"old|TargetContent")
_PATCH = re.compile(r"\s{0,8}(?:\*\*\* Begin Patch|diff --git |--- a/|@@ )")
DEEPEST = 6


def noted(event: HookEvent, payload: dict[str, Any]) -> HookEvent:
    """Return the event with the feedback comments that its edit added."""
    if not (event.name == AFTER_TOOL and event.files and event.succeeded):
        return event
    added, replaced = [], []
    for key, words in _strings(arguments_of(payload)):
        if _REPLACED.match(key):
            replaced.append(words)
        elif _PATCH.match(words):
            lines = words.splitlines()
            added += [line for line in lines if line.startswith("+")]
            if "*** Add File" not in words or "*** Update File" in words:
                replaced += ["", *(line for line in lines if line.startswith("-"))]
        else:
            added.append(words)
    if not (new := Counter(markers.every("\n".join(added)))):
        return event
    response = payload.get("tool_response")
    if not replaced and isinstance(response, dict):
        replaced = [words for words in [response.get("originalFile")] if isinstance(words, str)]
    new -= Counter(markers.every("\n".join(replaced)))
    comments = [markers.MarkerComment(ref, helpful, is_new=bool(replaced)) for ref, helpful in new]
    return replace(event, comments=tuple(comments[: limits.RULES_JUDGED]))


def record(event: HookEvent) -> None:
    """Save the event's feedback comments as evidence for their rules."""
    if event.comments:
        # Few edits have such a comment, so hooks load this only then.
        from memory.playbook import outcomes

        ctx = session_lookup.known_or_new(event)
        path = Path(os.path.realpath(event.files[0]))
        if path.is_relative_to(ctx.place.top):
            path = path.relative_to(ctx.place.top)
        outcomes.record_comments(ctx.actor, ctx.place.project, path.as_posix(), event.comments)


def arguments_of(payload: dict[str, Any]) -> list[Any]:
    return [_parsed(payload.get(name)) for name in ARGUMENTS]


def _parsed(arguments: Any) -> Any:
    """Decode arguments that a client sent as a JSON string inside the JSON."""
    if isinstance(arguments, str) and arguments.startswith("{"):
        with suppress(ValueError, RecursionError):
            return json.loads(arguments)
    return arguments


def _strings(value: Any, key: str = "", depth: int = 0) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list) and depth < DEEPEST:
        pairs = value.items() if isinstance(value, dict) else ((key, item) for item in value)
        for name, item in pairs:
            yield from _strings(item, name, depth + 1)
