from argparse import Namespace
from collections.abc import Iterator

from django.db.models import Count, Sum

from aisquare_site.briefing import explaining, picks
from aisquare_site.hooks import reminders
from aisquare_site.hooks.event import PROMPT, SESSION_START
from bus.models import Event, Task
from bus.models.sessions import short_session
from memory import scope
from memory.cli.arguments import AS, action
from memory.cli.base import AisquareCommand
from memory.core import ids, text
from memory.models import Entry, Injection

EDITS_SHOWN = 10


class Command(AisquareCommand):
    @action("Explain the last briefing, and what prompts and edits brought up since.", "why", AS)
    def run(self, args: Namespace) -> None:
        here = scope.resolve(args.acting_as)
        sent = Injection.objects.filter(project_id=here.place.project.pk).order_by("-pk")
        if here.actor.session_id and sent.filter(session_id=here.actor.session_id).exists():
            sent = sent.filter(session_id=here.actor.session_id)
        last = sent.filter(trigger__in=(SESSION_START, "inject")).first() or sent.first()
        if last is None:
            self.out.show(None, "Nothing was sent here yet. See `aisquare context preview`.")
            return
        since = sent.filter(session_id=last.session_id, pk__gt=last.pk)
        deltas = since.exclude(trigger__in=[picks.TRIGGER, *reminders.TRIGGERS]).aggregate(
            count=Count("pk"), bytes=Sum("size", default=0)
        )
        was_briefed = last.trigger not in (PROMPT, picks.TRIGGER)
        picked = explaining.picks_among(sent.filter(pk__gt=last.pk) if was_briefed else sent)
        briefed = [] if last.trigger == picks.TRIGGER else _explain(last, deltas)
        edits = list(since.filter(trigger__in=reminders.TRIGGERS).order_by("-pk")[:EDITS_SHOWN])[
            ::-1
        ]
        told = ["\n" + "\n".join(_explain(one, {"count": 0})) for one in edits]
        self.out.show(
            last.as_json() | {"deltas_since": deltas, "picks": picked, "edits": edits},
            "\n".join([*briefed, *explaining.lines(picked), *told]).strip(),
        )


def _explain(sent: Injection, deltas: dict[str, int]) -> Iterator[str]:
    to = f" to session {short_session(sent.session_id)}" if sent.session_id else ""
    yield (
        f"{sent.trigger} sent {sent.size:,} of at most {sent.budget:,} bytes{to}, "
        f"{text.ago(sent.created_at)}."
    )
    if deltas["count"]:
        yield f"Since then: {text.count(deltas['count'], 'delta')}, {deltas['bytes']:,} bytes."
    uids = [item["id"] for item in sent.items]
    said = {entry.uid: entry.text for entry in Entry.objects.filter(uid__in=uids)}
    said |= {task.uid: task.title for task in Task.objects.filter(uid__in=uids)}
    said |= {event.uid: event.text for event in Event.objects.filter(uid__in=uids)}
    yield "\nWent in" if sent.items else "\nNo entry or task went in."
    width = max((len(item["why"]) for item in sent.items), default=0)
    for item in sent.items:
        start = text.shorten(text.one_line(said.get(item["id"], "(purged)")[:200]), 50)
        cut = " (shortened)" if item["shortened"] else ""
        figures = f"{ids.short(item['id'])} {item['bytes']:>5} B"
        yield f"  {figures}  {item['why']:<{width}}  {start}{cut}"
    if sent.left_out:
        yield "\nStayed out"
    for part in sent.left_out:
        yield f"  {part['what']}: {part['count']:,}, {part['why']}"
