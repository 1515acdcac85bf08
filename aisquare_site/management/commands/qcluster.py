"""Extends django-q2's `qcluster` command to queue our jobs as they fall due."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import OperationalError, connection
from django_q.cluster import Cluster
from django_q.management.commands import qcluster

from memory.background import queue, runfiles, runner, worker
from memory.core import pidfiles

TURN_WAIT_S = 150

logger = logging.getLogger(__name__)


class Command(qcluster.Command):  # type: ignore[misc]
    help = "Start a django-q2 cluster, and keep its queue fed with the work that falls due."

    def handle(self, *args: Any, **options: Any) -> None:
        if options["cluster_name"]:
            super().handle(*args, **options)
            return
        with runfiles.holding(runfiles.TURN, TURN_WAIT_S):
            runner.free_leases()
            # It tells other workers that leases are live.
            renew = runfiles.hold_while_alive(runfiles.CLUSTER)
            queue.enqueue_due()
        # Connections must not cross a fork.
        connection.close()
        with worker.waking_nobody(), pidfiles.announced(pidfiles.ATTACHED_WORKER):
            cluster = Cluster()
            cluster.start()
            try:
                if not options["run_once"]:
                    _feed(cluster, renew)
            finally:
                if cluster.stop_event:
                    cluster.stop()


def _feed(cluster: Cluster, renew: Callable[[], None]) -> None:
    for _ in worker.wakeups(lambda: cluster.stop_event and cluster.sentinel.is_alive()):
        try:
            renew()
            queue.enqueue_due()
            if runner.is_in_progress():
                # A job that ends may leave more work due without waking us, so look again.
                runfiles.request_wake()
        except (OperationalError, TimeoutError) as problem:
            logger.warning("The store cannot be used for now: %s", problem)
