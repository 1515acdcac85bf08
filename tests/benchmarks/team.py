"""Sessions work through a queue on two servers, while one is killed and PostgreSQL is restarted.

`python -m tests.benchmarks.team [TASKS [SESSIONS]]` scales it down. PostgreSQL runs with its
default settings, so every commit is flushed to disk.
"""

import http.client
import json
import statistics
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

from tests import postgres
from tests.serving import serving
from tests.world import World

TASKS, SESSIONS, FOLLOWERS = 10_000, 200, 4
# The share of the tasks that is done when each fault comes.
KILL_AT, RESTART_AT = 0.3, 0.6
STALLED_S = 120
# Each server's pool, its listener and its checks, and the benchmark's own.
MOST_CONNECTIONS = 25


class Run:
    """What the clients share. Appending to a list needs no lock."""

    def __init__(self, servers, tasks):
        self.ports, self.token = [server.port for server in servers], servers[0].token
        self.tasks = tasks
        self.claims, self.finished, self.retries = [], [], []
        self.seconds = defaultdict(list)
        self.is_over = threading.Event()


class Client:
    """It keeps to one server, and goes to the other when that fails."""

    def __init__(self, run, number):
        self.run, self.name, self.at = run, f"s{number}", number
        self.connection = None

    def call(self, method, path, body=None, timed=""):
        """None if it is unknown whether the server acted."""
        port = self.run.ports[self.at % 2]
        self.connection = self.connection or http.client.HTTPConnection(
            "127.0.0.1", port, timeout=90
        )
        headers = {"Authorization": f"Bearer {self.run.token}", "X-Aisquare-Session": self.name}
        began = time.monotonic()
        try:
            self.connection.request(method, f"/api/v1/{path}", body and json.dumps(body), headers)
            reply = self.connection.getresponse()
            status, said = reply.status, reply.read()
        except (OSError, http.client.HTTPException):
            status, said = 0, b""
        if status in (0, 503):
            self.run.retries.append(status)
            self.connection.close()
            self.connection, self.at = None, self.at + 1
            time.sleep(0.2)
            return None
        assert status < 300, (method, path, status, said)
        self.run.seconds[timed].append(time.monotonic() - began)
        return {"body": json.loads(said)}

    def insist(self, *request, **options):
        while not (answer := self.call(*request, **options)):
            assert not self.run.is_over.is_set()
        return answer["body"]

    def held(self):
        found = self.insist("GET", f"tasks?status=doing&claimed_by=api:{self.name}")
        return [task["id"] for task in found["items"]]

    def work(self):
        in_doubt = False
        while not self.run.is_over.is_set():
            # A claim whose answer was lost may commit at any time, so look again before resting.
            if answer := self.call("POST", "tasks/next", {"role": "coder"}, timed="claim"):
                tasks = [answer["body"]["id"]] if answer["body"] else []
            else:
                tasks, in_doubt = [], True
            if in_doubt and not tasks:
                tasks = self.held()
            for task in tasks:
                self.run.claims.append((task, self.name))
                self.finish(task)
            if answer and not tasks:
                self.run.is_over.wait(2)

    def finish(self, task):
        while not self.call("POST", f"tasks/{task}/done", {"note": "It passes."}, timed="done"):
            if self.insist("GET", f"tasks/{task}")["status"] == "done":
                break
        self.run.finished.append(task)

    def follow(self):
        """Every event, by long polls."""
        heard, cursor, finished = [], 0, 0
        while finished < self.run.tasks:
            page = self.insist("GET", f"events?since_seq={cursor}&wait=5&limit=200")
            heard += [(event["kind"], event["payload"]) for event in page["items"]]
            finished += sum(event["kind"] == "team.task_done" for event in page["items"])
            cursor = page["cursor"]
            if self.run.is_over.is_set() and not page["items"]:
                break
            # As a board does, it rests between two looks.
            time.sleep(0.25 * (page["count"] < 200))
        return heard


def plan(run, sessions):
    def add(number):
        client = Client(run, number)
        client.insist("POST", "sessions", {"role": "coder"})
        for task in range(number, run.tasks, sessions):
            client.insist("POST", "tasks", {"title": f"Port module {task}"}, timed="add")

    with ThreadPoolExecutor(sessions) as pool:
        list(pool.map(add, range(sessions)))


def conduct(run, cluster, faults, workers):
    """Bring each fault about in its turn. Gives the most connections that were open at once."""
    most, done, moved_at = 0, 0, time.monotonic()
    while len(run.finished) < run.tasks and time.monotonic() - moved_at < STALLED_S:
        for worker in filter(lambda worker: worker.done(), workers):
            worker.result()
        if len(run.finished) > done:
            done, moved_at = len(run.finished), time.monotonic()
        if faults and done >= faults[0][0] * run.tasks:
            print(f"{done:,} done: {faults[0][1].__doc__}", flush=True)
            faults.pop(0)[1]()
        counting = f"SELECT count(*) FROM pg_stat_activity WHERE usename = '{postgres.USER}'"
        most = max(most, cluster.ask(counting)[0][0])
        time.sleep(0.5)
    return most


def faults_of(run, url, followed):
    stored = postgres.ask(url, "SELECT seq FROM bus_event ORDER BY seq")
    numbers = [seq for (seq,) in stored]
    (unfinished,) = postgres.ask(url, "SELECT count(*) FROM bus_task WHERE status <> 'done'")[0]
    claimed = Counter(e["task_id"] for kind, e in followed[0] if kind == "team.task_claimed")
    told = Counter(task for task, _ in run.claims)
    return {
        "tasks not done": unfinished,
        "double claims": sum(times > 1 for times in (claimed | told).values()),
        "gaps in the record": max(numbers) - len(numbers),
        "events missed, repeated or out of order": sum(
            abs(len(heard) - len(numbers))
            + sum(event["seq"] != seq for (_, event), seq in zip(heard, numbers, strict=False))
            for heard in followed
        ),
    }


def report(run, sessions, took, connections, faults):
    print(f"{sessions} sessions finished {run.tasks:,} tasks in {took:.0f} s", end=": ")
    print(f"{run.tasks / took:.0f} tasks a second, {len(run.retries)} requests repeated")
    for what in ("add", "claim", "done"):
        cuts = statistics.quantiles(run.seconds[what], n=100)
        print(f"{what}: median {cuts[49] * 1000:,.0f} ms, p99 {cuts[98] * 1000:,.0f} ms")
    print(f"most connections to PostgreSQL: {connections} (target {MOST_CONNECTIONS})")
    print(*(f"{what}: {number}" for what, number in faults.items()), sep="\n")
    return not any(faults.values()) and connections <= MOST_CONNECTIONS


def main(tasks=TASKS, sessions=SESSIONS):
    if not postgres.programs():
        print("Team skipped: PostgreSQL is not installed.")
        return True
    with ExitStack() as stack:
        cluster = stack.enter_context(postgres.running(settings={}))
        folder, url = Path(stack.enter_context(tempfile.TemporaryDirectory())), cluster.create()
        worlds = [World(folder / name) for name in ("one", "other")]
        for world in worlds:
            world.env |= {postgres.URL: url, "AISQUARE_RESIDENT": "0"}
            world.repo = worlds[0].repo
        worlds[0].run("team", "on")
        worlds[0].run("access", "init")
        servers = [stack.enter_context(serving(world)) for world in worlds]
        run = Run(servers, tasks)

        def kill():
            """killing a server, and starting another"""
            servers[1].process.kill()
            run.ports[1] = stack.enter_context(serving(worlds[1])).port

        def restart():
            """restarting PostgreSQL"""
            cluster.stop()
            cluster.start()

        print(f"Adding {tasks:,} tasks", flush=True)
        plan(run, sessions)
        pool = stack.enter_context(ThreadPoolExecutor(sessions + FOLLOWERS))
        stack.callback(run.is_over.set)
        began = time.monotonic()
        followers = [pool.submit(Client(run, number).follow) for number in range(FOLLOWERS)]
        workers = [pool.submit(Client(run, number).work) for number in range(sessions)]
        most = conduct(run, cluster, [(KILL_AT, kill), (RESTART_AT, restart)], workers)
        took = time.monotonic() - began
        run.is_over.set()
        faults = faults_of(run, url, [follower.result() for follower in followers])
        return report(run, sessions, took, most, faults)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
