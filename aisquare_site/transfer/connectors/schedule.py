"""When connectors run. This is on the hooks' path, so it loads none of them."""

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
    if worker_is_wanted() and _due(now=timezone.now()):
        wake_worker()


def bring_forward(connector: Connector) -> bool:
    """Have the worker run it now. False if its source has asked for a rest."""
    if connector.is_resting:
        return False
    with writing():
        Connector.objects.filter(pk=connector.pk).update(next_run_at=timezone.now())
        wake_worker()
    return True


@Prepared
def _due() -> QuerySet[Connector]:
    return Connector.objects.filter(next_run_at__lte=Slot("now")).only("pk")
