"""Puts one set through the product's services, and prints a mark for every query."""

import json
import random
import shelve
import shutil
import sys
from collections import defaultdict
from pathlib import Path

from aisquare_site.cli import startup

startup.load_django(everything=False)

from django.db import connection  # noqa: E402

from aisquare_site.agents.briefing import prompt_recall  # noqa: E402
from aisquare_site.agents.recall import selectors  # noqa: E402
from bus import context  # noqa: E402
from memory.access.actors import Actor  # noqa: E402
from memory.core import paths  # noqa: E402
from memory.embeddings import active_model, services, vectors  # noqa: E402
from memory.embeddings import cache as model_cache  # noqa: E402
from memory.embeddings.models import Vector  # noqa: E402
from memory.entries import creation, imports  # noqa: E402
from memory.exchange.records import Record  # noqa: E402
from memory.models import Entry  # noqa: E402
from memory.projects import places  # noqa: E402
from memory.search import indexes  # noqa: E402
from memory.store import copies, location  # noqa: E402
from tests import outside  # noqa: E402

AGENT = Actor("agent", "hook", "claude-code", "benchmark")
SMALL, SMALL_STORES, SMALL_OFF_TOPIC = 5, 8, 10
CHATTY_QUERIES = 100
BEFORE = (
    "Morning! I was away for two days and have lost track of where we got to.",
    "OK, that looks much better, thanks. My manager wants an update after lunch.",
    "Sorry, I pasted the wrong thing before, so ignore that. Here is what came up on the call.",
)
AFTER = (
    "Take your time, and explain your reasoning before you touch anything.",
    "No rush. I'd rather understand it properly than get a quick answer, so keep it simple.",
    "If you aren't sure, ask me. I will be in a meeting for the next hour though.",
)


def read(file):
    lines = file.read_text("utf-8-sig").split("\n") if file.exists() else []
    return [json.loads(line) for line in lines if line.strip()]


def empty_the_store():
    if location.url():
        with connection.cursor() as cursor:
            cursor.execute("TRUNCATE memory_entry CASCADE")
        copies.set_generation(connection.connection, Store.made)
        indexes.rebuild()
    else:
        connection.close()
        copy = shutil.copy(paths.database(), paths.home() / f"{Store.made}.sqlite3")
        connection.settings_dict["NAME"] = copy


class Store:
    """A new store that holds these documents, embedded if there is a model."""

    made = 0

    def __init__(self, documents, model):
        Store.made += 1
        empty_the_store()
        place, person, self.model = places.locate(Path.cwd()), Actor(), model
        imports.import_records(person, place, [Record(d["text"]) for d in documents])
        self.ctx = context.at(AGENT, place)
        uids = dict(Entry.objects.values_list("fingerprint", "uid"))
        self.uids = {
            d["id"]: uids[creation.build(person, place, creation.EntryDraft(d["text"])).fingerprint]
            for d in documents
        }
        if model:
            self._embed()

    def _embed(self):
        """Vectors from earlier runs are used again; the job makes the rest."""
        active_model.save(self.model)
        cache = outside.CHECKOUT / ".cache/bench"
        cache.mkdir(parents=True, exist_ok=True)
        with shelve.open(str(cache / f"vectors-{self.model.key}")) as known:
            Vector.objects.bulk_create(
                Vector(entry=e, model=self.model.key, revision=1, values=known[e.fingerprint])
                for e in Entry.objects.all()
                if e.fingerprint in known
            )
            while vectors.embed_batch():
                print(".", end="", file=sys.stderr, flush=True)
            for fingerprint, values in Vector.objects.values_list("entry__fingerprint", "values"):
                if fingerprint not in known:
                    known[fingerprint] = bytes(values)

    def methods(self):
        for method, model in {"keywords": None, "model": self.model}.items():
            if model or method == "keywords":
                active_model.save(model)
                model_cache.loaded()
                yield method

    def ranking_marks(self, query):
        found = [one.entry.uid for one in selectors.recall(self.ctx, query["text"], 10).results]
        wanted = [self.uids[name] for name in query["relevant"]]
        places = [found.index(uid) + 1 for uid in wanted if uid in found]
        for most in (5, 10):
            yield f"recall@{most}", sum(place <= most for place in places) / len(wanted)
        yield "MRR@10", 1 / min(places) if places else 0

    def prompt_mark(self, query, prompt):
        picked = {item.id for item in prompt_recall.choose(prompt, lambda: self.ctx).items}
        if query["relevant"]:
            return "picks right", any(self.uids[name] in picked for name in query["relevant"])
        is_off_topic = query.get("kind") == "offtopic"
        return "speaks off topic" if is_off_topic else "speaks in domain", bool(picked)


def marks(documents, queries, unanswerable, model):
    dice = random.Random(0)
    off_topic = [query for query in unanswerable if query.get("kind") == "offtopic"]
    chatty = [
        (query, f"{dice.choice(BEFORE)} {query['text'].rstrip('.?')}? {dice.choice(AFTER)}")
        for query in queries[:CHATTY_QUERIES] + off_topic
    ]
    store = Store(documents, model)
    for method in store.methods():
        for query in queries:
            yield from ((method, *mark) for mark in store.ranking_marks(query))
        for query in queries + unanswerable:
            yield method, *store.prompt_mark(query, query["text"])
        for query, prompt in chatty:
            yield f"{method}, chatty prompts", *store.prompt_mark(query, prompt)
    for _ in range(SMALL_STORES):
        asked = dice.sample(queries, min(SMALL, len(queries)))
        wanted = {name for query in asked for name in query["relevant"]}
        store = Store([document for document in documents if document["id"] in wanted], model)
        asked += dice.sample(off_topic, min(SMALL_OFF_TOPIC, len(off_topic)))
        for method in store.methods():
            for query in asked:
                yield f"{method}, {SMALL} entries", *store.prompt_mark(query, query["text"])


def main(folder, model_folder):
    model = services.enable(Actor(), model_folder) if model_folder else None
    groups = defaultdict(lambda: ([], [], []))
    for number, name in enumerate(("corpus", "queries", "unanswerable")):
        for row in read(Path(folder, f"{name}.jsonl")):
            groups[row.get("group")][number].append(row)
    asked = [group for group in groups.values() if group[0] and group[1]]
    print(json.dumps([mark for group in asked for mark in marks(*group, model)]))


if __name__ == "__main__":
    main(*sys.argv[1:])
