"""Words the reports of a session and of a project for a terminal."""

from collections.abc import Iterable, Iterator

from aisquare_site.agents.briefing import sent_items
from aisquare_site.dashboard import reports, usage
from bus.models.sessions import short_session
from memory.core import ids, text
from memory.models import Entry

BAR_WIDTH = 40
LINE_BYTES = 300


def of_session(report: reports.SessionReport) -> Iterator[str]:
    past, totals = report.past, report.totals
    marks = [past.agent, past.branch and f"on {past.branch}", text.count(len(report.turns), "turn")]
    yield f"Session {short_session(past.id)}: {text.one_line(', '.join(filter(None, marks)))}"
    if goal := report.thread.goal:
        yield f"Goal: {_start(goal.text)}"
    yield from _section("Decided", map(_start, report.decisions))
    yield from _section("Changed", map(_start, report.files))
    yield (
        f"\nIt was sent {totals['bytes']:,} bytes in {text.count(totals['messages'], 'message')}, "
        f"and made {text.count(totals['lookups'], 'lookup')}."
    )
    for sent in report.injections:
        yield from _message(reports.message(sent))
    for label, marked in zip(("helpful", "harmful"), report.marks, strict=True):
        yield from _section(f"Marked as {label}", (_named(one.entry) for one in marked))


def _message(message: reports.SentMessage) -> Iterator[str]:
    sent = message.injection
    size = "" if message.is_lookup else f": {sent.size:,} of at most {sent.budget:,} bytes"
    yield f"\n{message.occasion}, {text.ago(sent.created_at)}{size}"
    if message.prompt:
        yield f'  For "{_start(message.prompt)}"'
    for item in message.items:
        if "heading" in item and not sent.text:
            yield f"  {item['heading']}".rstrip()
        cut = " (shortened)" if item["shortened"] else ""
        figures = f"{ids.short(item['id'])} {item['bytes']:>5} B"
        yield f"  {figures}  {item['why']}: {item.get('about') or sent_items.label(item)}{cut}"
        if not sent.text:
            yield from (f"      > {_start(words)}" for words in item.get("quoted", ()))
    for part in sent.left_out:
        yield f"  Stayed out: {part['what']}: {part['count']:,}, {part['why']}"
    if not message.is_lookup:
        yield from sent_items.exact_lines(sent)


def of_usage(report: usage.UsageReport) -> Iterator[str]:
    total, most = sum(one.size for one in report.days), max(one.size for one in report.days)
    messages = text.count(sum(one.messages for one in report.days), "message")
    yield f"Sent in the last {usage.DAYS} days: {total:,} bytes in {messages}."
    for one in report.days:
        if one.size:
            yield f"  {one.day}  {one.size:>9,} B  {'#' * max(BAR_WIDTH * one.size // most, 1)}"
    sent = (f"{one.size:>9,} B {one.times:>5,}x  {_named(one.entry)}" for one in report.most_sent)
    yield from _section("Sent most", sent)
    oldest = usage.entries_at(report.never_sent[: usage.SHOWN])
    yield from _section(
        f"Never sent: {len(report.never_sent):,}, oldest first", map(_named, oldest)
    )
    for heading, counts in (
        (f"Found by agents' {text.count(report.lookups, 'lookup')}", report.looked_up),
        ("Marked as helpful", report.helpful),
        ("Marked as harmful", report.harmful),
    ):
        yield from _section(heading, (f"{one.times:>5,}x  {_named(one.entry)}" for one in counts))


def _section(heading: str, lines: Iterable[str]) -> list[str]:
    indented = [f"  {line}" for line in lines]
    return [f"\n{heading}", *indented] if indented else []


def _named(entry: Entry) -> str:
    return f"{entry.short_id}  {_start(entry.words, 100)}"


def _start(said: str, most: int = LINE_BYTES) -> str:
    return text.shorten(text.one_line(said[: most * 4]), most)
