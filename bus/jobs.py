"""The bus's background jobs. Each works for a few seconds, and is due again if more is left."""

import time
from collections.abc import Iterator
from typing import TypeVar

from django.db.models import F

from bus.distill import batches, gbrain, pages
from bus.models import Bus
from bus.usage import tokens
from memory.background import Job

SLICE_S = 10
SESSIONS_COUNTED = 20

Step = TypeVar("Step")


def due() -> Iterator[Job]:
    """Yield the counting of tokens, and the jobs that local buses need.

    A team server distils its own bus, and sync brings the entries.
    """
    if tokens.uncounted().exists():
        yield Job(count_tokens)
    local = Bus.objects.local()
    for bus_id in local.filter(distilled_seq__lt=F("last_seq")).values_list("pk", flat=True):
        yield Job(distil, (bus_id,))
    if gbrain.program():
        for bus_id in local.filter(distilled_seq__gt=0).values_list("pk", flat=True):
            if pages.due(bus_id).exists():
                yield Job(write_brain, (bus_id,))


def distil(bus_id: str) -> int:
    return sum(len(batch.events) for batch in _for_a_slice(batches.distil(bus_id)))


def write_brain(bus_id: str) -> int:
    return sum(1 for _ in _for_a_slice(pages.write(bus_id))) if gbrain.program() else 0


def count_tokens() -> None:
    tokens.count_ended(list(tokens.uncounted().values_list("pk", flat=True)[:SESSIONS_COUNTED]))


def _for_a_slice(steps: Iterator[Step]) -> Iterator[Step]:
    deadline = time.monotonic() + SLICE_S
    for step in steps:
        yield step
        if time.monotonic() >= deadline:
            return
