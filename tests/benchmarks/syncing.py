"""A first sync of 30,000 entries, up from one home and down to another, on loopback."""

import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.importing import FILES, write_store
from tests.serving import serving
from tests.world import World

ENTRIES, TARGET_S = 30_000, 30
REMOTE = "https://git.example/team/shop.git"


def machine(folder):
    world = World(folder)
    world.env["AISQUARE_RESIDENT"] = "0"
    world.git("remote", "add", "origin", REMOTE)
    (world.repo / "src").mkdir()
    for number in range(FILES):
        (world.repo / f"src/part{number}.py").write_text(f"PART = {number}\n")
    world.run("project", "list")
    return world


def timed(world, *args):
    began = time.monotonic()
    return world.json(*args), time.monotonic() - began


def main(count=ENTRIES):
    with tempfile.TemporaryDirectory() as folder:
        host, ana, ben = (machine(Path(folder).resolve() / name) for name in ("host", "a", "b"))
        ana.run("import", write_store(Path(folder) / "store.db", count))
        host.run("access", "init")
        is_met = True
        with serving(host) as server:
            for name, world, way in (("ana", ana, "pushed"), ("ben", ben, "pulled")):
                code = host.json("access", "user", "add", name, "--url", server.url)["join_code"]
                done, seconds = timed(world, "login", "--yes", code)
                assert done["sync"][way] == count, done["sync"][way]
                print(
                    f"{way} {count:,} entries in {seconds:.1f} s ({count / seconds:,.0f} a second)"
                )
                is_met &= seconds < TARGET_S
            print(f"a sync with nothing to do: {timed(ben, 'sync')[1]:.2f} s")
    return is_met


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else ENTRIES)
