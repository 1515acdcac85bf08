"""Says when sessions need reading or indexing, and projects need scanning for them."""

from collections.abc import Iterator

from memory.background import Job
from memory.projects import capture
from memory.transcripts import scans
from memory.transcripts.ingest import discovery, queued
from memory.transcripts.models import EndedSession, Scan
from memory.transcripts.storage import episodes

RENAMED = {
    "memory.transcripts.ending.ingest": queued.ingest,
    "memory.transcripts.discovery.scan": discovery.scan,
    "memory.transcripts.episodes.catch_up": episodes.catch_up,
}


def due() -> Iterator[Job]:
    for pk in EndedSession.objects.order_by("pk").values_list("pk", flat=True)[:100]:
        yield Job(queued.ingest, (pk,))
    for scan in Scan.objects.filter(enabled=True, is_due=True):
        if capture.is_on(scan.project_id):
            yield Job(discovery.scan, (scan.pk,))
    if scans.unindexed().exists():
        yield Job(episodes.catch_up)
