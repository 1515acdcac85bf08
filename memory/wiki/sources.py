"""Store a wiki source as it came, and list the steps by which an agent digests it into pages."""

import shlex
from typing import Any

from memory.core.errors import AisquareError
from memory.wiki import services
from memory.wiki.lookup import Wiki
from memory.wiki.models import Page, PageType


def ingest(wiki: Wiki, draft: services.PageDraft) -> Page:
    if not draft.text.strip():
        raise AisquareError("invalid_value", "The source is empty. Give one that has text.")
    draft.type = PageType.SOURCE
    return services.create(wiki.actor, wiki.place, draft)


def checklist(wiki: Wiki, source: Page) -> list[dict[str, Any]]:
    """What is done is read from the links, so another session can take the work up."""
    inbound = wiki.links().filter(target=source).exclude(origin__type=PageType.INDEX)
    citing = wiki.pages().filter(pk__in=inbound.values("origin_id"))
    summaries = citing.filter(type=PageType.SUMMARY)
    indexes = wiki.pages(PageType.INDEX)
    listed = wiki.links().filter(origin__in=indexes).exclude(target=None).values("target_id")
    onward = wiki.links().filter(origin__in=summaries, target__live=True).exclude(target=source)
    slug, summary = shlex.quote(source.slug), shlex.quote(f"{source.title[:400]} summary")
    steps = [
        (
            "summary",
            summaries.exists(),
            f"Read it (`aisquare wiki show {slug}`), write `aisquare wiki new {summary} --type "
            f"summary --file -`, then `aisquare wiki link {summary} {slug} --type source`.",
        ),
        (
            "pages-updated",
            onward.exists() or citing.exclude(type=PageType.SUMMARY).exists(),
            "Find the pages that it bears on (`aisquare wiki search`), bring them up to date "
            "(`patch-section`, `replace`, `new`), and join them to the summary with [[links]].",
        ),
        (
            "index-refreshed",
            citing.exists() and not (indexes.exists() and citing.exclude(pk__in=listed).exists()),
            "List the new pages on your index page, if you keep one.",
        ),
        (
            "verified",
            citing.exists() and not citing.filter(verified_at=None).exists(),
            "Mend what `aisquare wiki lint` finds, then `aisquare wiki verify` each page.",
        ),
    ]
    return [{"step": step, "done": done, "detail": detail} for step, done, detail in steps]
