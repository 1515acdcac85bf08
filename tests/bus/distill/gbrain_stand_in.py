"""A stand-in for `gbrain` that keeps its contract, logs each call, and misbehaves when told.

It is copied into a folder of its own, where the file `mood` steers it and `calls` is its log.
"""

import fcntl
import json
import os
import sys
import time
from pathlib import Path

HERE = Path(__file__).parent
ROOT = Path(os.environ["GBRAIN_HOME"], ".gbrain")


def init(engine, *embedding):
    assert engine == "--pglite"
    (ROOT / "brain.pglite").mkdir(parents=True)
    (ROOT / "brain.pglite" / "PG_VERSION").write_text("17")
    if mood == "dies in init":
        sys.exit("out of memory")
    if embedding == ("--no-embedding",):
        config = {"embedding_disabled": True}
    else:
        assert embedding[0] == "--embedding-model"
        config = {"embedding_model": embedding[1]}
    (ROOT / "config.json").write_text(json.dumps(config))
    (ROOT / "pages").mkdir()


def put(slug):
    page = sys.stdin.read()
    assert page.startswith("---\ntype: ") and "\ntags: " in page
    if "indigestible" in page:
        sys.exit("that page is refused")
    (ROOT / "pages" / slug.replace("/", " ")).write_text(page)
    print(json.dumps({"slug": slug, "status": "created_or_updated"}))


def search(query, *flags):
    assert not query.startswith("-")
    hits = []
    for file in sorted((ROOT / "pages").iterdir()):
        body = file.read_text().split("\n---\n", 1)[1].strip()
        if score := sum(word in body.lower() for word in query.lower().split()):
            slug = file.name.replace(" ", "/")
            hits.append({"slug": slug, "title": slug, "chunk_text": body, "score": score / 10})
    lines = [f"[{h['score']:.4f}] {h['slug']} -- {h['chunk_text'][:100]}" for h in hits]
    print(json.dumps(hits) if "--json" in flags else "\n".join(lines) or "No results.")


with (HERE / "calls").open("a") as log:
    print(
        json.dumps({"words": sys.argv[1:], "env": dict(os.environ), "pid": os.getpid()}), file=log
    )
if sys.argv[1] == "--version":
    print("gbrain 0.46.28.0")
    sys.exit()
lock = os.open(ROOT.parent, os.O_RDONLY)
fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
give_up = time.monotonic() + 60
while (mood := (HERE / "mood").read_text()) == "slow" and time.monotonic() < give_up:
    time.sleep(0.02)
if mood == "broken":
    sys.exit(f"cannot open the database (key {os.environ.get('OPENAI_API_KEY')})")
{"init": init, "put": put, "search": search, "query": search}[sys.argv[1]](*sys.argv[2:])
