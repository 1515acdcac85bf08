"""The views of the Memory page."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from aisquare_site.agents.briefing import sent_items
from aisquare_site.dashboard import links, plots, reports, timeline, usage
from aisquare_site.dashboard import review as queue
from bus.context import BusContext
from bus.web.decorators import board_view
from memory.access.roles import Capability
from memory.core.errors import AisquareError
from memory.models import Entry
from memory.projects import freshness
from memory.rules.models.conflicts import Conflict
from memory.search import sources
from memory.transcripts import scans
from memory.transcripts.models import TRUNKS
from memory.web import projects, versions
from memory.web.decorators import needs
from memory.web.forms import query_param

PER_PAGE, TURNS_PER_PAGE = 20, 100
RESULTS_SHOWN = 5
PERIODS = {"day": 1, "week": 7, "month": 30, "year": 365}


@require_safe
@board_view
def overview(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    branch, active = query_param(request, "branch"), timeline.active_branches(ctx)
    part = _page(request, timeline.keys(ctx, branch))
    return _show(
        request,
        ctx,
        "overview",
        branch=branch,
        # Only commits that no trunk has yet are stored with a branch.
        is_trunk=branch in TRUNKS,
        branches=active,
        handoffs=timeline.handoffs(ctx, [branch] if branch else active),
        part=part,
        moments=timeline.moments(ctx, part),
        progress=scans.progress(ctx.actor.user_id, ctx.place.project.pk),
        plot=plots.of_days(usage.by_day(ctx)),
    )


@require_safe
@board_view
def session(request: HttpRequest, ctx: BusContext, ref: str) -> HttpResponse:
    report = reports.of(ctx, ref)
    turn = query_param(request, "turn")
    place = next((n for n, one in enumerate(report.turns) if str(one.number) == turn), 0)
    number = request.GET.get("page") or place // TURNS_PER_PAGE + 1
    sent = _page(request, report.injections, "sent")
    return _show(
        request,
        ctx,
        "session",
        report=report,
        part=Paginator(report.turns, TURNS_PER_PAGE).get_page(number),
        turn=turn,
        sent=sent,
        told=list(map(reports.message, sent)),
        not_kept=sent_items.NOT_KEPT,
    )


@require_safe
@board_view
def search(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    within, period, facet = (query_param(request, name) for name in ("in", "since", "only"))
    since = timezone.now() - timedelta(PERIODS[period]) if period in PERIODS else None
    query, found = sources.search(ctx, query_param(request, "q"), since)
    context: dict[str, Any] = {"total": sum(len(hits.keys) for hits in found)}
    if chosen := next((hits for hits in found if hits.source.name == within), None):
        facets = chosen.by_facet()
        part = _page(request, facets.get(facet, []) if facet else chosen.keys)
        context |= {"chosen": chosen, "facets": list(facets.items()), "part": part}
        groups = [(chosen, chosen.results(list(part)))]
    else:
        groups = [(hits, hits.results(hits.keys[:RESULTS_SHOWN])) for hits in found if hits.keys]
    context |= {"query": query, "found": found, "groups": groups, "periods": PERIODS}
    return _show(request, ctx, "search", period=since and period, facet=facet, **context)


@require_safe
@board_view
def review(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    freshness.catch_up()
    waiting, name = queue.counts(ctx), query_param(request, "list")
    if name not in waiting:
        name = next((name for name, count in waiting.items() if count), "proposals")
    part = _page(request, queue.listed(ctx, name))
    rows = [
        (row, [queue.with_source(ctx, entry) for entry in sides])
        for row in part
        for sides in [(row.new, row.old) if isinstance(row, Conflict) else (row,)]
    ]
    return _show(request, ctx, "review", waiting=waiting, name=name, part=part, rows=rows)


@require_POST
@board_view
@needs(Capability.WRITE, "settle an entry")
def settle_entry(request: HttpRequest, ctx: BusContext, key: int) -> HttpResponse:
    found, warnings = _row(Entry.objects.filter(scope__in=usage.scopes_of(ctx)), key), list[str]()
    with versions.unchanged(request, found) as (entry,):
        said = queue.settle_entry(ctx, entry, request.POST.get("verb", ""), warnings)
    return _back_to_review(request, ctx, said, warnings)


@require_POST
@board_view
@needs(Capability.WRITE, "settle a conflict")
def settle_conflict(request: HttpRequest, ctx: BusContext, key: int) -> HttpResponse:
    scopes = usage.scopes_of(ctx)
    found = _row(Conflict.objects.filter(old__scope__in=scopes, new__scope__in=scopes), key)
    blocks = {"keep": True, "end": False}.get(request.POST.get("block", ""))
    with versions.unchanged(request, found) as (conflict,):
        said = queue.settle_conflict(ctx, conflict, request.POST.get("verb", ""), blocks)
    return _back_to_review(request, ctx, said)


@require_safe
@board_view
def usage_report(request: HttpRequest, ctx: BusContext) -> HttpResponse:
    report = usage.report(ctx)
    part = Paginator(report.never_sent, usage.SHOWN).get_page(request.GET.get("page"))
    plot, unsent = plots.of_days(report.days), usage.entries_at(part)
    return _show(request, ctx, "usage", report=report, plot=plot, part=part, unsent=unsent)


def _row(rows: QuerySet[Any], key: int) -> Any:
    if found := rows.filter(pk=key).first():
        return found
    raise AisquareError("not_found", "That is no longer in this project. Reload the page.")


def _back_to_review(
    request: HttpRequest, ctx: BusContext, said: str, warnings: Sequence[str] = ()
) -> HttpResponse:
    messages.success(request, said)
    for warning in warnings:
        messages.warning(request, warning)
    where = {name: query_param(request, name) for name in ("list", "page")}
    return HttpResponseRedirect(links.to(ctx, "review", **where))


def _page(request: HttpRequest, rows: Any, parameter: str = "page") -> Page:
    return Paginator(rows, PER_PAGE).get_page(request.GET.get(parameter))


def _show(request: HttpRequest, ctx: BusContext, template: str, /, **context: Any) -> HttpResponse:
    waiting = context.get("waiting") or queue.counts(ctx)
    context |= {
        "scope": ctx,
        "project": ctx.place.project,
        "projects": projects.choices(),
        "sees_hooks": timeline.sees_hooks(),
        "waiting": waiting,
        "waiting_total": sum(waiting.values()),
    }
    return render(request, f"dashboard/{template}.html", context)
