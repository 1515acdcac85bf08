"""30,000 entries through the installed `import`, on a terminal, and how long hooks would wait."""

import os
import pty
import random
import resource
import sqlite3
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

from tests.aisquare_site.transfer.importers import stores
from tests.benchmarks.stores import sentence
from tests.world import World

ENTRIES, TARGET_S, FILES = 30_000, 30, 200
# Of every twenty entries. Rules and decisions are checked for conflicts.
KINDS = ["note"] * 14 + ["decision"] * 4 + ["rule", "snippet"]


def write_store(path, count):
    """braincontext's, as it has kinds. One entry in ten names a file, and so is tied to it."""
    dice, rows = random.Random(0), []
    for number in range(count):
        words = sentence(dice, 18).split()
        body = f"Use {words[0]} for the {words[1]}, not {words[2]}. {' '.join(words[3:])}."
        body += f" See src/part{number % FILES}.py." * (number % 10 == 0)
        row = {"id": number, "body": body, "kind": KINDS[number % 20], "scope": "project"}
        rows.append(row | {"agent_source": "codex", "created_at": stores.WHEN})
    tagged = [{"context_id": number, "tag_id": 1} for number in range(count)]
    return stores.database(path, contexts=rows, tags=[{"id": 1, "name": "a"}], context_tags=tagged)


def locked_seconds(database, process):
    locked = 0
    with closing(sqlite3.connect(database, timeout=0)) as store:
        while process.poll() is None:
            began = time.monotonic()
            time.sleep(0.1)
            try:
                store.executescript("BEGIN IMMEDIATE; ROLLBACK")
            except sqlite3.OperationalError:
                locked += time.monotonic() - began
    return locked


def drain(terminal, screen):
    with suppress(OSError), open(terminal, "rb", buffering=0) as output:
        while chunk := output.read(1 << 16):
            screen += chunk


def timed(world, label, source):
    (ours, theirs), screen = pty.openpty(), bytearray()
    reader = threading.Thread(target=drain, args=(ours, screen))
    reader.start()
    began, cpu = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    with world.spawn("import", source, stderr=theirs, env={"TERM": "xterm"}) as process:
        os.close(theirs)
        locked = locked_seconds(world.database, process)
        counts = process.stdout.readline().decode().rpartition(": ")[2].strip()
    took, used = time.monotonic() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    reader.join()
    has_bar = b"Checking" in screen
    print(
        f"{label}: {took:.1f} s ({used.ru_utime - cpu:.1f} s of CPU; target {TARGET_S}), "
        f"locked for {locked:.1f} s, {used.ru_maxrss >> 10} MiB, "
        f"{'a' if has_bar else 'no'} progress bar; {counts}"
    )
    return process.returncode == 0 and took < TARGET_S and has_bar


def new_world(folder):
    world = World(Path(folder).resolve())
    world.env["AISQUARE_RESIDENT"] = "0"
    stores.files(world.repo, {f"src/part{n}.py": f"def f{n}(): ...\n" for n in range(FILES)})
    world.run("project", "list")
    return world


def main(count=ENTRIES):
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        world, teammate = new_world(ours), new_world(theirs)
        source = write_store(world.home / "store.db", count)
        is_met = timed(world, "first import", source) & timed(world, "again", source)
        world.run("export", "--targets", "store", "--out", world.home / "memory")
        return is_met & timed(teammate, "Markdown store", world.home / "memory")
