"""Gives the account of one session, for its page and for `aisquare why`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.db.models import Count, Q, QuerySet, Sum

from aisquare_site.agents.briefing import (
    corrections,
    ledger,
    precedents,
    prompt_recall,
    quotations,
    sent_items,
)
from aisquare_site.agents.briefing.past_sessions import PastSession
from aisquare_site.agents.hooks import directives, events, past_work, reminders, rules
from aisquare_site.dashboard import timeline, usage
from bus.context import BusContext
from memory import serializers
from memory.core import ids, text
from memory.core.errors import AisquareError
from memory.models import Entry, Injection, Kind, Prompt, Status
from memory.models.traffic import LOOKUP
from memory.playbook.models import Evidence
from memory.transcripts.models import Transcript, Turn
from memory.transcripts.retrieval.threads import Thread, decisions_in

OCCASIONS = {
    ledger.START: "Briefing at the start",
    ledger.SUBAGENT_START: "A subagent's briefing",
    "inject": "Briefing, by `aisquare inject`",
    "mcp": "Briefing, by MCP",
    events.PROMPT: "News at a prompt",
    prompt_recall.TRIGGER: "Entries for a prompt",
    precedents.TRIGGER: "Past work",
    reminders.TRIGGER: "Before an edit",
    reminders.SUBAGENT_TRIGGER: "Before a subagent's edit",
    corrections.TRIGGER: "A correction",
    directives.TRIGGER: "What a prompt saved",
    past_work.AFTER_COMPACTION: "Hand-off after a compaction",
    rules.SHOWN: "Rules for a tool call",
    rules.SHOWN_TO_SUBAGENT: "Rules for a subagent's tool call",
    events.BEFORE_TOOL: "News before a tool call",
    events.AFTER_TOOL: "News after a tool call",
    events.STOP: "News at the end of a turn",
    events.WAIT: "A wake-up",
    LOOKUP: "Looked up",
}


@dataclass(frozen=True)
class SentMessage:
    """One injection, with the words that its items had then."""

    injection: Injection
    items: list[dict[str, Any]]
    # The prompt that brought it up, if that is known.
    prompt: str

    @property
    def occasion(self) -> str:
        return OCCASIONS.get(self.injection.trigger, f"At {self.injection.trigger}")

    @property
    def is_lookup(self) -> bool:
        return self.injection.trigger == LOOKUP

    @property
    def unrecorded(self) -> int:
        """Return the bytes of the message that are in no item or heading."""
        headings = sum(text.size(one["heading"]) + 1 for one in self.items if one.get("heading"))
        return max(self.injection.size - headings - sum(one["bytes"] for one in self.items), 0)

    def as_json(self) -> dict[str, Any]:
        return serializers.injection(self.injection) | {
            "items": self.items,
            "prompt": self.prompt or None,
        }


@dataclass
class SessionReport:
    """What one session or commit did, and what the session was told."""

    ctx: BusContext
    past: PastSession

    @cached_property
    def turns(self) -> list[Turn]:
        if self.past.transcript and not self.past.is_behind:
            return list(self.past.transcript.turns.order_by("number"))
        return self.past.turns

    @cached_property
    def thread(self) -> Thread:
        return Thread(self.turns)

    @cached_property
    def decisions(self) -> list[str]:
        """Return the decisions that it saved, then those that its messages announce."""
        own = Entry.objects.filter(scope__in=usage.scopes_of(self.ctx), kind=Kind.DECISION)
        saved = own.filter(session_id=self.past.id).exclude(status=Status.DELETED).order_by("pk")
        closing = [one for turn in self.thread.answers for one in decisions_in(turn.text)]
        return list(dict.fromkeys([*(e.words for e in saved), *self.thread.decisions, *closing]))

    @cached_property
    def files(self) -> list[str]:
        stored = self.past.transcript
        if stored and stored.is_commit:
            return [file for episode in stored.episodes.all() for file in episode.files]
        return self.thread.files

    @property
    def injections(self) -> QuerySet[Injection]:
        return usage.injections(self.ctx).filter(session_id=self.past.id).order_by("pk")

    @cached_property
    def totals(self) -> dict[str, int]:
        is_lookup = Q(trigger=LOOKUP)
        return self.injections.aggregate(
            messages=Count("pk", filter=~is_lookup),
            bytes=Sum("size", filter=~is_lookup, default=0),
            lookups=Count("pk", filter=is_lookup),
        )

    @cached_property
    def marks(self) -> tuple[list[usage.EntryCount], list[usage.EntryCount]]:
        """Return the rules that it marked as helpful, and as harmful."""
        return usage.marks(Evidence.objects.filter(session_id=self.past.id))

    def as_json(self) -> dict[str, Any]:
        helpful, harmful = ([one.as_json() for one in marked] for marked in self.marks)
        return {
            "session_id": self.past.id,
            "agent": self.past.agent or None,
            "branch": self.past.branch or None,
            "goal": self.thread.goal.text if self.thread.goal else None,
            "decisions": self.decisions,
            "files": self.files,
            "turns": len(self.turns),
            "totals": self.totals,
            "sent": [message(one).as_json() for one in self.injections],
            "helpful": helpful,
            "harmful": harmful,
        }


def of(ctx: BusContext, ref: str) -> SessionReport:
    """Return the report of the viewer's session with this id, or start of one, or transcript."""
    ref = text.one_line(ref).strip("[]")
    stored, hooked = timeline.transcripts(ctx), timeline.hooked_sessions(ctx)
    # A session that never started its hooks, such as an MCP client's, has only what it was sent.
    places = [(stored, "session_id"), (hooked, "id"), (usage.injections(ctx), "session_id")]
    ending = stored.filter(uid__endswith=ref.lower()).values_list("session_id", flat=True)
    found = set(ending[:2] if len(ref) >= ids.SHORT_LENGTH else ())
    for rows, name in places:
        starting = rows.filter(**{f"{name}__startswith": ref}).order_by(name)
        found.update(starting.values_list(name, flat=True).distinct()[:2])
    found = {ref} if ref in found else found
    if ref and len(found) > 1:
        raise AisquareError("ambiguous_id", f"{ref!r} fits several sessions. Type more.", ref)
    if not (ref and found) or Transcript.objects.filter(session_id__in=found, purged=True).exists():
        message = f"No session of yours here has the id {ref!r}. See `aisquare context handoff`."
        raise AisquareError("not_found", message, ref)
    key = found.pop()
    past = PastSession(key, stored.filter(session_id=key).first(), hooked.filter(pk=key).first())
    return SessionReport(ctx, past)


def message(sent: Injection) -> SentMessage:
    """Look up what an injection said.

    An item of past work gains what its session was `about`, and the turns that were `quoted`.
    """
    items = sent_items.items_of(sent)
    by_id = {item["id"]: item for item in items}
    # A session that had not been read yet was sent without its transcript's id.
    by_session = {item["sessions"][0]: item for item in items if "sessions" in item}
    is_quoted = Q(uid__in=by_id) | Q(session_id__in=by_session, project=sent.project_id)
    stored = list(Transcript.objects.filter(is_quoted, purged=False))
    for transcript, moment in zip(stored, timeline.moments_of(stored), strict=True):
        item = by_id.get(transcript.uid) or by_session[transcript.session_id]
        told = set(item.get("turns", ()))
        said = transcript.turns.order_by("number").values_list("text", flat=True) if told else ()
        item["about"] = moment.headline
        item["quoted"] = [one for one in dict.fromkeys(said) if quotations.digest(one) in told]
    prompt_id = items[0].get("prompt_id") if items else None
    prompt = Prompt.objects.filter(uid=prompt_id).first() if prompt_id else None
    return SentMessage(sent, items, prompt.text if prompt else "")
