"""Keeps a purged entry from being distilled again, and names the copies that distilling made."""

from django.db.models import F

from bus.distill import gbrain, recipes
from bus.models import Distillate, Event
from memory.entries import storage
from memory.models import Entry

NAMED = 20


def before_purge(entry: Entry) -> list[str]:
    """Return where else the entry's text is kept. Call inside the purge's transaction."""
    _pass_over_waiting_repeats(entry)
    sources = list(entry.distillates.select_related("event").order_by("pk")[:NAMED])
    copies = [f"event {row.event.uid}" for row in sources]
    for bus_id in dict.fromkeys(row.bus_id for row in sources):
        if (folder := gbrain.Brain(bus_id).folder).exists():
            copies.append(f"the gbrain brain {folder}; remove it and run `aisquare team distill`")
    return copies


def _pass_over_waiting_repeats(entry: Entry) -> None:
    """Mark the undistilled events that have the same text as done, so that they make no entry."""
    waiting = Event.objects.filter(
        bus_id=entry.scope, seq__gt=F("bus__distilled_seq"), kind__in=recipes.RECIPES
    )
    repeats = (
        Distillate(event=event, bus_id=event.bus_id, entry=entry)
        for event in waiting.iterator()
        if storage.fingerprint(recipes.words_of(event)) == entry.fingerprint
    )
    Distillate.objects.bulk_create(repeats, ignore_conflicts=True)
