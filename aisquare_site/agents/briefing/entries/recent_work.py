"""Selects the last activity entries that were logged by hand. They get only leftover room."""

from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone

from memory.models import Entry
from memory.models.entries import AUTOMATIC, LOGGED
from memory.models.prepared import Prepared, Slot

HEADING = "Last done here (more: `aisquare context list --kind activity -n 10`):"
MOST, LINE_BYTES = 2, 240
NEWS_FOR = timedelta(days=14)


def last_done(project_id: str) -> list[Entry]:
    return _newest(project=project_id, since=timezone.now() - NEWS_FOR)


@Prepared
def _newest() -> QuerySet[Entry]:
    logged = Entry.objects.active().filter(LOGGED, scope=Slot("project"), pinned=False)
    # Automatic entries are left to the hand-off.
    logged = logged.exclude(AUTOMATIC)
    return logged.filter(updated_at__gt=Slot("since")).order_by("-updated_at")[:MOST]
