"""Decides when connectors run. Hooks import this, so it loads no connector."""

from django.db.models import QuerySet
from django.utils import timezone

from aisquare_site.transfer.models import Connector
from memory.background import wake_worker, worker_is_wanted
from memory.models.prepared import Prepared, Slot
from memory.store.transactions import writing


def due() -> list[int]:
    """Return the primary keys of the connectors whose next run is due."""
    return [connector.pk for connector in _due(now=timezone.now())]


def wake_if_due() -> None:
    """Start the worker if a connector is due."""
    if worker_is_wanted() and _due(now=timezone.now()):
        wake_worker()


def bring_forward(connector: Connector) -> bool:
    """Have the worker run the connector now. Return False if it is rate-limited."""
    if connector.is_resting:
        return False
    with writing():
        Connector.objects.filter(pk=connector.pk).update(next_run_at=timezone.now())
        wake_worker()
    return True


@Prepared
def _due() -> QuerySet[Connector]:
    return Connector.objects.filter(next_run_at__lte=Slot("now")).only("pk")
