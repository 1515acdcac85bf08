"""Servers and workers in different homes, with one database."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

from memory.background import runfiles
from tests import postgres
from tests.postgres import URL
from tests.serving import serving
from tests.world import wait_until


def listeners(url):
    asking = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
    return postgres.ask(url, f"{asking} AND query LIKE 'LISTEN%'")[0][0]


def test_either_server_takes_the_others_token_and_login(server, neighbour):
    with serving(neighbour) as other:
        assert other.request("GET", "/api/v1/tasks", headers=server.bearer).status == 200
        link = urlsplit(server.login_link())
        cookies = other.request("GET", f"{link.path}?{link.query}").headers.get_all("Set-Cookie")
        cookie = {"Cookie": "; ".join(one.partition(";")[0] for one in cookies)}
        assert server.request("GET", "/admin/", headers=cookie).status == 200
        neighbour.run("serve", "--show-token")
        for bearer in (server.bearer, other.bearer):
            assert server.request("GET", "/api/v1/tasks", headers=bearer).status == 200
        neighbour.run("serve", "--new-token")
        assert other.request("GET", "/api/v1/tasks", headers=server.bearer).status == 401


def test_all_who_wait_outlast_a_restart_on_few_connections(server, neighbour, cluster):
    url = neighbour.env[URL]
    neighbour.run("team", "on")

    def poll():
        """One that is being answered at the moment of the stop is told to ask again."""
        reply = server.request("GET", "/api/v1/events?since_seq=1&wait=55", None, server.bearer)
        return poll() if reply.status == 503 else reply

    with (
        neighbour.spawn("task", "next", "--claim", "--wait", "55") as waiter,
        ThreadPoolExecutor(40) as pool,
    ):
        polls = [pool.submit(poll) for _ in range(40)]
        # A command that is still starting when PostgreSQL stops is rightly refused.
        assert b"waiting up to" in waiter.stderr.readline()
        wait_until(lambda: listeners(url))
        (connections,) = postgres.ask(
            url, "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()"
        )[0]
        assert connections <= 13
        cluster.stop()
        try:
            wait_until(lambda: server.request("GET", "/health").status == 503)
        finally:
            cluster.start()
        wait_until(lambda: server.request("GET", "/health").status == 200)
        neighbour.add_task("After the restart")
        heard = {one.result().json()["items"][0]["payload"]["text"] for one in polls}
        assert heard == {"After the restart"}
        assert b"After the restart" in waiter.communicate()[0]


def test_clusters_in_two_homes_run_each_job_once(store, neighbour):
    store.env["AISQUARE_RESIDENT"] = "0"
    neighbour.run("team", "on")
    neighbour.run("note", "--kind", "decision", "We deploy on Mondays")
    clusters = [w.spawn("manage", "qcluster", start_new_session=True) for w in (store, neighbour)]
    try:
        runs = "SELECT success FROM django_q_task WHERE func LIKE 'bus.%'"
        wait_until(lambda: postgres.ask(store.env[URL], runs), 90)
        assert runfiles.is_held(runfiles.CLUSTER)
        neighbour.run("worker", "--drain")
        assert postgres.ask(store.env[URL], runs) == [(True,)]
    finally:
        for cluster in clusters:
            os.killpg(cluster.pid, signal.SIGKILL)
            cluster.communicate()
    wait_until(lambda: not runfiles.is_held(runfiles.CLUSTER))
