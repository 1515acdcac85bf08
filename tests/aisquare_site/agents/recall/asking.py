"""Running real commands and hooks in the test's own process, which is many times quicker."""

import json
import os

from memory.access.actors import Actor
from memory.entries import imports
from memory.exchange.records import Record
from memory.projects import places
from tests.inprocess import InProcess
from tests.world import CODER

PRICES = "Prices are stored in cents, never as floats"
DEPLOYS = "Deploys go through make release; never deploy on Fridays"
STAGING = "The staging database is Postgres 16 on port 5433"
TIMES = "All timestamps are UTC; convert only in templates"
IMAGES = "Uploaded images go to the S3 bucket shop-media"
FACTS = (PRICES, DEPLOYS, STAGING, TIMES, IMAGES)


class Memory:
    def __init__(self, world):
        self.world, self.stderr = world, ""

    def run(self, *words, stdin=None, code=0, env=None):
        options = {"code": code, "env": os.environ | (env or {}), "cwd": os.getcwd()}
        done = InProcess(self.world).run(*words, stdin=json.dumps(stdin), **options)
        self.stderr = done.stderr
        return done.stdout

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options))

    def fill(self, texts=FACTS):
        place = places.locate(self.world.repo)
        imports.import_records(Actor(), place, [Record(text) for text in texts])

    def remember(self, text, *flags):
        return self.json("remember", text, *flags)["id"]

    def results(self, question, *flags, **options):
        return self.json("recall", question, *flags, **options)["results"]

    def texts(self, question, *flags, **options):
        return [result["text"] for result in self.results(question, *flags, **options)]

    def hook(self, name, session=CODER, env=None, **payload):
        payload = {"session_id": session, "cwd": str(self.world.repo), **payload}
        said = self.run("hook", name, stdin=payload, env=env)
        assert not (self.world.data / "log/hooks.log").exists()
        return said and json.loads(said)["hookSpecificOutput"]["additionalContext"]

    def prompt(self, prompt, session=CODER, **options):
        return self.hook("user-prompt-submit", session, prompt=prompt, **options)
