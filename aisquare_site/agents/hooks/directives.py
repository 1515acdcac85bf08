"""Saves or ends the rules and notes that a user's prompt states, and tells the agent so."""

from __future__ import annotations

from collections.abc import Iterator

from aisquare_site.agents.briefing import compose
from aisquare_site.agents.hooks import fallbacks, session_lookup
from aisquare_site.agents.hooks.events import HookEvent
from bus.context import BusContext
from memory.core import frames, limits, truncation
from memory.core.budget import BriefingItem
from memory.models import Entry, Kind
from memory.projects import traffic
from memory.rules import directives, precedence, prompt_rules

TRIGGER = "directive"
QUOTE = '--quote "their exact words"'
DOUBT = (
    "If the user means this prompt to hold in later sessions too, save that with "
    f'`aisquare rule add "…" {QUOTE}`, or `remember` for a fact. Otherwise ignore this line.'
)


def heard(event: HookEvent) -> directives.PromptDirectives:
    """Return the directives in a person's prompt. Call it before taking the write lock."""
    if event.in_subagent or event.scripted:
        return directives.PromptDirectives()
    return prompt_rules.directives_in(event.prompt)


def apply(event: HookEvent, ctx: BusContext, said: directives.PromptDirectives) -> str:
    """Save or end what the prompt asked for. Return one line for each change or open question."""
    if not (items := list(_items(prompt_rules.apply(ctx.actor, ctx.place, said)))):
        return ""
    sent = compose.Briefing(_framed([item.line for item in items]), limits.DELTA_BYTES)
    sent.items = [item for item in items if item.id]
    if not isinstance(event, fallbacks.UnheardEvent):
        compose.record(ctx, sent, TRIGGER)
    return sent.text


def promised(said: directives.PromptDirectives) -> str:
    """Return a notice of the rules in a deferred prompt.

    They are saved once the store is free, and the session cannot be told at that point.
    """
    lines = [
        f'Will be saved as a standing rule for later sessions: "{frames.flat(rule.text)}" '
        "Tell the user so. To undo: `aisquare rule list`, then `rule remove ID`"
        for rule in said.rules
    ]
    return _framed(lines) if lines else ""


def log_answers(event: HookEvent) -> None:
    """Record the user's answers to the agent's questions as prompts, so that they can be quoted."""
    if event.answers:
        ctx = session_lookup.known_or_new(event)
        for answer in event.answers:
            traffic.capture_prompt(ctx.actor, ctx.place, answer, scripted=event.scripted)


def _items(captured: prompt_rules.Captured) -> Iterator[BriefingItem]:
    for entry in captured.ended:
        yield BriefingItem(_ended(entry), entry.uid, "taken back in this prompt", entry.pool)
    for entry in captured.saved:
        line = _saved_rule(entry) if entry.kind == Kind.RULE else _saved_note(entry)
        yield BriefingItem(line, entry.uid, "said in this prompt", entry.pool)
    if captured.questioned:
        yield BriefingItem(_questioned(captured.questioned))
    elif captured.doubtful and not (captured.ended or captured.saved):
        yield BriefingItem(DOUBT)


def _saved_rule(rule: Entry) -> str:
    return (
        f"Saved as a standing rule for later sessions: {_shown(rule)} Tell the user so. "
        f"To undo: `aisquare rule remove {rule.short_id}`"
    )


def _saved_note(note: Entry) -> str:
    return (
        f"Saved as a note for later sessions: {_shown(note)} If it is a rule, run "
        f'`aisquare rule add "…" {QUOTE}`. If it is for this task only, run '
        f"`aisquare context remove {note.short_id}`"
    )


def _ended(entry: Entry) -> str:
    command = "rule add" if entry.kind == Kind.RULE else "remember"
    return (
        f"Ended, since the user took it back: {_named(entry)}. Tell the user so. If they gave "
        f'another in its place, run `aisquare {command} "…" {QUOTE}`. If they meant something '
        f"else, run `aisquare context restore {entry.short_id}`"
    )


def _questioned(entries: list[Entry]) -> str:
    ref = entries[0].short_id if len(entries) == 1 else "ID"
    return (
        f"The user may be taking back {' or '.join(map(_named, entries))}. If so, run "
        f"`aisquare context remove {ref} {QUOTE}`, or save what replaces it with "
        "`--supersedes`. Otherwise ignore this line."
    )


def _named(entry: Entry) -> str:
    said = truncation.cut(frames.flat(entry.text), 400, truncation.command_for(entry.uid))
    return f'{entry.kind} [{entry.short_id}] "{said}"'


def _shown(entry: Entry) -> str:
    marks = precedence.marks(entry)[:1]
    said = f'"{frames.flat(entry.text)}"'
    said += "".join(f" ({mark}; see `aisquare rule conflicts`)" for mark in marks)
    return said if said.endswith(('."', '!"', '?"', '。"')) else f"{said}."


def _framed(lines: list[str]) -> str:
    return frames.frame(frames.MEMORY_TAG, lines)
