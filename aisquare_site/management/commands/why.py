"""The `why` command, which explains what a session was sent."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from django.db.models import Count, Sum
from django.utils import timezone

from aisquare_site.agents.briefing import explanations, precedents, prompt_recall, sent_items
from aisquare_site.agents.hooks import reminders
from aisquare_site.agents.hooks.events import PROMPT, SESSION_START
from aisquare_site.dashboard import lines, reports, usage
from bus import context
from bus.models.sessions import short_session
from memory import serializers
from memory.cli.arguments import AS, Arg, action, flag
from memory.cli.base import AisquareCommand
from memory.core import ids, text, timezones
from memory.core.errors import AisquareError
from memory.models import Injection
from memory.models.traffic import LOOKUP
from memory.projects import scope

EDITS_SHOWN = 10


class Command(AisquareCommand):
    @action(
        "Explain the last briefing, and what prompts and edits brought up since.",
        "why",
        Arg(
            "session", nargs="?", metavar="SESSION", help="Give its whole account and exact texts."
        ),
        flag("--usage", help="Show what is sent each day, most and never, and what agents use."),
        AS,
    )
    def run(self, args: Namespace) -> None:
        if args.usage and args.session is not None:
            message = "--usage is for the whole project. Leave it out for one session's account."
            raise AisquareError("invalid_value", message)
        if args.usage:
            with timezone.override(timezones.local()):
                used = usage.report(scope.resolve(args.acting_as))
            self.out.show(used, lines.of_usage(used))
        elif args.session is not None:
            report = reports.of(context.for_command(args.acting_as), args.session)
            self.out.show(report, lines.of_session(report))
        else:
            self._explain_latest(scope.resolve(args.acting_as))

    def _explain_latest(self, here: scope.Scope) -> None:
        sent = Injection.objects.filter(project_id=here.place.project.pk).order_by("-pk")
        sent = sent.exclude(trigger=LOOKUP)
        if here.actor.session_id and sent.filter(session_id=here.actor.session_id).exists():
            sent = sent.filter(session_id=here.actor.session_id)
        last = sent.filter(trigger__in=(SESSION_START, "inject")).first() or sent.first()
        if last is None:
            self.out.show(None, "Nothing was sent here yet. See `aisquare context preview`.")
            return
        since = sent.filter(session_id=last.session_id, pk__gt=last.pk)
        deltas = since.exclude(
            trigger__in=[prompt_recall.TRIGGER, precedents.TRIGGER, *reminders.TRIGGERS]
        ).aggregate(count=Count("pk"), bytes=Sum("size", default=0))
        was_briefed = last.trigger not in (PROMPT, prompt_recall.TRIGGER)
        picked = explanations.picks_among(sent.filter(pk__gt=last.pk) if was_briefed else sent)
        briefed = [] if last.trigger == prompt_recall.TRIGGER else _explain(last, deltas)
        edits = list(since.filter(trigger__in=reminders.TRIGGERS).order_by("-pk")[:EDITS_SHOWN])[
            ::-1
        ]
        past = list(since.filter(trigger=precedents.TRIGGER).order_by("-pk")[:EDITS_SHOWN])[::-1]
        told = ["\n" + "\n".join(_explain(one, {"count": 0})) for one in [*past, *edits]]
        self.out.show(
            _as_json(last)
            | {"deltas_since": deltas, "picks": picked, "edits": list(map(_as_json, edits))}
            | {"precedents": list(map(_as_json, past))},
            "\n".join([*briefed, *explanations.lines(picked), *told]).strip(),
        )
        if last.session_id:
            self.out.hint(f"For the exact texts: `aisquare why {short_session(last.session_id)}`")


def _as_json(sent: Injection) -> dict[str, Any]:
    return serializers.injection(sent) | {"items": sent_items.items_of(sent)}


def _explain(sent: Injection, deltas: dict[str, int]) -> Iterator[str]:
    to = f" to session {short_session(sent.session_id)}" if sent.session_id else ""
    yield (
        f"{sent.trigger} sent {sent.size:,} of at most {sent.budget:,} bytes{to}, "
        f"{text.ago(sent.created_at)}."
    )
    if deltas["count"]:
        yield f"Since then: {text.count(deltas['count'], 'delta')}, {deltas['bytes']:,} bytes."
    yield "\nWent in" if sent.items else "\nNo entry or task went in."
    width = max((len(item["why"]) for item in sent.items), default=0)
    for item in sent_items.items_of(sent):
        start = sent_items.label(item, 80)
        cut = " (shortened)" if item["shortened"] else ""
        figures = f"{ids.short(item['id'])} {item['bytes']:>5} B"
        yield f"  {figures}  {item['why']:<{width}}  {start}{cut}"
    if sent.left_out:
        yield "\nStayed out"
    for part in sent.left_out:
        named = f": {', '.join(map(ids.short, part['ids']))}" if part.get("ids") else ""
        yield f"  {part['what']}: {part['count']:,}, {part['why']}{named}"
