"""Writes one gbrain page for each distilled event. A page stays due until it is written."""

import json
import time
from collections.abc import Iterator

from django.db.models import F, QuerySet

from bus.distill import gbrain
from bus.distill.recipes import RECIPES
from bus.models import Distillate
from memory.core import text
from memory.core.errors import AisquareError
from memory.core.iterables import batches
from memory.models import Status
from memory.models.entries import Outcome
from memory.store.transactions import writing

ROWS_PER_WRITE = 2_000
# The pause between pages, in which a search or another writer can take the brain's lock.
PAUSE_S = 0.02


def due(bus_id: str) -> QuerySet[Distillate]:
    """Return the pages to write.

    One that gbrain refused comes last, so that it holds up no other.
    """
    rows = Distillate.objects.filter(bus_id=bus_id, page_due=True, entry__isnull=False)
    return rows.exclude(entry__status=Status.DELETED).order_by("page_tries", "pk")


def make_all_due(bus_id: str) -> None:
    kinds = [kind for kind, recipe in RECIPES.items() if recipe.has_page]
    written = Distillate.objects.filter(bus_id=bus_id, page_due=False, event__kind__in=kinds)
    keys = list(written.values_list("pk", flat=True))
    for batch in batches(keys, ROWS_PER_WRITE):
        with writing():
            Distillate.objects.filter(pk__in=batch).update(page_due=True, page_tries=0)
        time.sleep(PAUSE_S)


def write(bus_id: str) -> Iterator[int]:
    """Write the due pages, and yield each event's key.

    A missing brain is created and filled again.
    """
    brain = gbrain.Brain(bus_id)
    while due(bus_id).exists():
        with brain.opened(gbrain.PUT_S + gbrain.SEARCH_S):
            if not brain.exists:
                make_all_due(bus_id)
                brain.create()
            if not (row := due(bus_id).select_related("event", "entry").first()):
                return
            _put(brain, row)
        yield row.pk
        time.sleep(PAUSE_S)


def _put(brain: gbrain.Brain, row: Distillate) -> None:
    # If its attempt was judged meanwhile, the page is out of date and stays due.
    unchanged = Distillate.objects.filter(pk=row.pk, outcome=row.outcome)
    try:
        brain.put(f"team/{row.event.kind}/{row.event.uid}", page(row))
    except AisquareError:
        unchanged.update(page_tries=F("page_tries") + 1)
        raise
    unchanged.update(page_due=False)


def page(row: Distillate) -> str:
    """Return a page's Markdown. It uses the entry's text, so that what was edited out stays out."""
    event, entry = row.event, row.entry
    assert entry
    has_failed = row.outcome == Outcome.FAILED
    facts = {
        "title": text.shorten(text.one_line(entry.text[:400]), 100),
        "author": event.speaker,
        "said_at": text.timestamp(event.created_at),
        "task": entry.task_uid,
    }
    tags = ["aisquare", "team", event.kind]
    if has_failed:
        tags.append("failed")
    front = ["type: note", f"tags: [{', '.join(tags)}]"]
    # JSON is YAML too, and no stored text can break out of it.
    front += [f"{name}: {json.dumps(v, ensure_ascii=False)}" for name, v in facts.items() if v]
    warning = ["", "The attempt failed, so this no longer holds."] if has_failed else []
    return "\n".join(["---", *front, "---", "", entry.text, *warning, ""])
