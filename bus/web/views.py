"""The views of the web board: its page, its stream, and the parts shown in a panel."""

from functools import partial

from django.core.paginator import Paginator
from django.db import connection
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_safe

from bus import context as bus_context
from bus import events
from bus.boards import labels
from bus.code import selectors as code
from bus.context import BusContext
from bus.models import Session
from bus.tasks import approvals, selectors
from bus.traces import edits
from bus.usage import tokens
from bus.web import cards, expiry, frames, live, overview
from bus.web.decorators import board_view
from memory.access import viewers
from memory.accounts import middleware
from memory.core import intake
from memory.entries import selectors as entries
from memory.search import sources
from memory.searches import EntrySource

RESULTS_SHOWN = 6
TASKS_PER_PAGE = 100


@require_safe
@board_view
def page(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    state = frames.state(ctx.bus.pk)
    context = {
        "project": ctx.place.project,
        "state": state,
        "feed": frames.feed_page(ctx.bus.pk, state.position.seq),
        "now": timezone.now(),
    }
    return render(request, "board/page.html", context)


@require_safe
@board_view
def stream(request: HttpRequest, ctx: BusContext) -> StreamingHttpResponse:
    """Stream the board.

    `?after=` stands in for Last-Event-ID, which a script cannot set at first.
    """
    had = frames.Position.parse(request.headers.get("Last-Event-ID", request.GET.get("after", "")))
    # Django would keep this request's connection to the store until the stream ends.
    connection.close()
    viewer = viewers.current()
    chunks = live.stream(ctx.bus, had, hold="once" not in request.GET, viewer=viewer)
    if viewer:
        is_allowed = partial(middleware.still_holds, request.session.session_key, viewer)
        chunks = expiry.while_allowed(chunks, is_allowed)
    return StreamingHttpResponse(
        chunks,
        content_type="text/event-stream",
        headers={"X-Accel-Buffering": "no"},
    )


@require_safe
@board_view
def feed(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    return HttpResponse(frames.feed_page(ctx.bus.pk, _up_to(request)))


@require_safe
@board_view
def task(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    found = selectors.get(ctx.bus, ref)
    history, earlier = overview.page_of(found.events.select_related("task"), _up_to(request))
    context = {
        "task": found,
        "holder": bus_context.known_session(found.claimed_by),
        "check": labels.of_checks([found]).get(found.pk),
        "awaited_source": approvals.awaited_source(found),
        "project": ctx.place.project,
        "code": code.location(found),
        "merge": labels.of_merges(ctx.bus, [found]).get(found.pk),
        "tokens": tokens.of_task(found),
        "files": edits.files_of(found),
        "needs": cards.of(found.needs.all()),
        "needed_by": cards.of(found.needed_by.all()[:TASKS_PER_PAGE]),
        "events": history,
        "earlier": earlier,
    }
    return render(request, "board/task.html", context)


@require_safe
@board_view
def session(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    found = bus_context.find_session(ref)
    record = events.of(ctx.bus).filter(session_id=found.pk)
    history, earlier = overview.page_of(record, _up_to(request))
    context = {
        "session": found,
        "tokens": tokens.of_session(found),
        "session_labels": labels.of_session(found),
        "alert": labels.calls(found.bus, [found]).get(found.pk, ""),
        "is_live": Session.objects.live().filter(pk=found.pk).exists(),
        "cards": cards.of(selectors.of(ctx.bus).filter(claimed_by=found.pk)[:TASKS_PER_PAGE]),
        "events": history,
        "earlier": earlier,
    }
    return render(request, "board/session.html", context)


@require_safe
@board_view
def column(request: HttpRequest, ctx: BusContext, status: str) -> HttpResponse:
    status = intake.choice(status, "column", overview.COLUMNS)
    queue = overview.queue(ctx.bus, status)
    part = Paginator(queue, TASKS_PER_PAGE).get_page(request.GET.get("page"))
    context = {
        "status": status,
        "title": overview.COLUMNS[status][0],
        "page": part,
        "cards": cards.of(queue[max(part.start_index() - 1, 0) : part.end_index()]),
    }
    return render(request, "board/column.html", context)


@require_safe
@board_view
def search(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    """Show the best of each kind of record. With no query, show the newest entries."""
    query, found = sources.search(ctx, request.GET.get("q", ""))
    if not query.typed:
        among = entries.matching(ctx.actor, ctx.place.project, entries.EntryFilters())
        newest = among.order_by("-updated_at").values_list("pk", flat=True)[:RESULTS_SHOWN]
        found = [sources.SearchHits(EntrySource(ctx, query), list(newest))]
    groups = [(hits, hits.results(hits.keys[:RESULTS_SHOWN])) for hits in found if hits.keys]
    tasks = [one.record for hits, shown in groups if hits.source.name == "tasks" for one in shown]
    context = {
        "query": query,
        "project": ctx.place.project,
        "groups": groups,
        "cards": cards.of(tasks),
    }
    return render(request, "board/found.html", context)


def _up_to(request: HttpRequest) -> int | None:
    position = frames.Position.parse(request.GET.get("up_to", ""))
    return position.seq if position else None
