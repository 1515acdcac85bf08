from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.conf import Conf
from django_q.models import Failure, OrmQ, Success, Task
from django_q.tasks import async_task

from memory.background import queue, renames
from memory.background.worker import Worker
from memory.core import config
from memory.entries import retention
from memory.models import Prompt
from memory.projects import places

# The row that a9d8ade queued for `memory.retention.erase_expired()`, in a home with this key.
KEY, JOB_ID = "the-key-of-an-old-home", "d105471dc22e48029bbe7d556a43273a"
PAYLOAD = (
    "gAWVSQEAAAAAAAB9lCiMAmlklIwgZDEwNTQ3MWRjMjJlNDgwMjliYmU3ZDU1NmE0MzI3M2GUjARuYW1llIwbbWlzc2"
    "91cmktb3Jhbmdlcy1hdWd1c3QtZG9ulIwEZnVuY5SMHm1lbW9yeS5yZXRlbnRpb24uZXJhc2VfZXhwaXJlZJSMBGFy"
    "Z3OUKYwEaG9va5SMJ21lbW9yeS5qb2JzLnF1ZXVlLmRyb3BfZWFybGllcl9mYWlsdXJlc5SMBWdyb3VwlIwgbWVtb3"
    "J5LnJldGVudGlvbi5lcmFzZV9leHBpcmVkKCmUjAZrd2FyZ3OUfZSMB3N0YXJ0ZWSUjAhkYXRldGltZZSMCGRhdGV0"
    "aW1llJOUQwoH6gwfDTkeBrsDlGgPjAh0aW1lem9uZZSTlGgPjAl0aW1lZGVsdGGUk5RLAEsASwCHlFKUhZRSlIaUUp"
    "R1Lg:1xjGeo:CdQ8ZN7urs-nKp9D0i993rW-KT4VsaceGfyVdTRMIJo"
)
# Every job that was released, by its old path.
RELEASED = """
    aisquare_site.connectors.running.run_if_due aisquare_site.sync.client.running.job
    bus.jobs.distil bus.jobs.write_brain memory.embeddings.jobs.embed_batch
    memory.retention.erase_expired memory.transcripts.discovery.scan
    memory.transcripts.ending.ingest memory.transcripts.episodes.catch_up
    snapshots.following.refresh snapshots.staleness.marking.check
"""


@pytest.fixture
def expired(store, monkeypatch):
    """A home with the old key, in which retention has a prompt to erase."""
    monkeypatch.setattr(Conf, "SECRET_KEY", KEY)
    config.save(retention.PROMPTS, "1")
    project, long_ago = places.register(places.locate(store.repo)), timezone.now() - timedelta(9)
    Prompt(project=project, owner_id=1, text="old", created_at=long_ago).with_new_id().save()


def old_failure(func):
    now = timezone.now()
    failure = Task(JOB_ID, "old", func, renames.OLD_HOOK, args=(), group=f"{func}()")
    failure.started, failure.stopped, failure.success = now, now, False
    Task.objects.bulk_create([failure])


def drained():
    results = []
    Worker(results.append).drain()
    return [result.error for result in results]


@pytest.mark.parametrize("lease_s", [0, 400], ids=["waiting", "its worker was killed"])
def test_a_job_that_the_last_release_queued_runs_once(expired, lease_s):
    lock = timezone.now() + timedelta(seconds=lease_s)
    OrmQ.objects.create(key="aisquare", payload=PAYLOAD, lock=lock)
    assert drained() == [""]
    done = Task.objects.get()
    assert (done.pk, done.success, done.result, done.hook) == (JOB_ID, True, 1, queue.AFTERWARDS)
    assert not Prompt.objects.exists() and not OrmQ.objects.exists()


def test_an_old_failure_keeps_its_rest_and_stands_until_the_job_succeeds(expired):
    old_failure("memory.retention.erase_expired")
    renames.apply()
    queue.enqueue_due()
    assert not OrmQ.objects.exists()
    assert len(queue.standing_failures(timezone.now() - timedelta(1))) == 1
    assert drained() == [""] and not Failure.objects.exists()


def test_a_job_that_no_longer_exists_is_dropped_quietly(store):
    gone = "memory.entries.ageing.archive_decisions"
    async_task(gone, hook=renames.OLD_HOOK)
    old_failure(gone)
    async_task("math.sqrt", 4)
    assert drained() == [""]
    assert Task.objects.get() == Success.objects.get(func="math.sqrt")


def test_every_released_job_has_a_function_today(store):
    for path in RELEASED.split():
        async_task(path, hook=renames.OLD_HOOK)
    renames.apply()
    assert [row.task["hook"] for row in queue.rows()] == [queue.AFTERWARDS] * len(RELEASED.split())
