"""One agent's session: turns of hooks, with memory, notes and the task cycle in between."""

import itertools
import json
import random
import signal
import subprocess
import time

from aisquare_site.launcher import HOOK_DEADLINE_S
from tests.world import inside

HUNG_S = 120
# A mishap explains these. Any other error is a fault.
EXPLAINED = {"store_busy", "store_unwritable", "io_error", "server_away"}
WORDS = ("coupon", "invoice", "cache", "login", "search", "refund", "export", "webhook", "queue")


class Session:
    def __init__(self, number, home, ledger, seed, pause, over):
        self.id = f"{number:08}-0000-4000-8000-000000000000"
        self.home, self.ledger, self.pause, self.over = home, ledger, pause, over
        self.random = random.Random(f"{seed}:{number}")
        self.serials = (f"s{number}n{serial}x" for serial in itertools.count())
        self.held = None

    def run(self):
        self.hook("session-start", source="startup")
        while not self.over.is_set():
            self.prompt()
            path = self.home.repo / f"{self.random.choice(WORDS)}.py"
            for hook in ("pre-tool-use", "post-tool-use"):
                self.hook(hook, tool_name="Edit", tool_input={"file_path": str(path)})
            self.random.choice((self.remember, self.note))()
            self.finish_task() if self.held else self.take_task()
            self.hook("stop", last_assistant_message="That is done.")
            if self.random.random() < 0.05:
                self.hook("session-start", source="compact")

    def prompt(self):
        text, fillings = self.text("Look into the"), self.home.fillings
        is_answered = self.hook("user-prompt-submit", prompt=text)
        # A hook exits 0 whatever happens, so it promises nothing while the disk is full.
        if is_answered and fillings == self.home.fillings and fillings % 2 == 0:
            self.ledger.acknowledged["prompt"][text] = self.home

    def remember(self):
        self.write("entry", self.text("We measured the"), "remember", "--project")

    def note(self):
        self.write("note", self.text("Halfway through the"), "note")

    def take_task(self):
        self.write("task", self.text("Repair the"), "task", "add")
        if task := self.command("task", "next", "--claim"):
            self.held = task
            self.ledger.holders[task["id"]].add(self.id)

    def finish_task(self):
        """After a kill it cannot know whether it finished, and says so again."""
        if self.command("task", "done", self.held["id"], also=("invalid_state",)):
            self.ledger.acknowledged["done"][self.held["title"]] = self.home
            self.held = None

    def text(self, opening):
        return f"{opening} {' '.join(self.random.sample(WORDS, 3))} {next(self.serials)}"

    def write(self, kind, text, *words):
        if self.command(*words, text):
            self.ledger.acknowledged[kind][text] = self.home

    def command(self, *words, also=()):
        if not (done := self.call(["--json", *words])):
            return None
        try:
            answer = json.loads(done.stdout)
        except ValueError:
            return self.fault(done)
        if done.returncode == 0:
            self.ledger.count("Commands", "succeeded")
            return answer
        self.ledger.count("Commands", answer["error"])
        if answer["error"] in also:
            return answer
        return None if answer["error"] in EXPLAINED else self.fault(done)

    def hook(self, name, **payload):
        payload |= {"session_id": self.id, "cwd": str(self.home.repo)}
        if done := self.call(["hook", name], json.dumps(payload)):
            self.ledger.hook_seconds.append(done.seconds)
            is_whole = not done.stdout or done.stdout.rstrip().endswith("}")
            if done.returncode or done.stderr or not is_whole or done.seconds >= HOOK_DEADLINE_S:
                return self.fault(f"after {done.seconds:.1f} s, {done}")
        return done

    def call(self, words, stdin=""):
        """None if a mishap killed it."""
        self.over.wait(self.random.uniform(0.2, 1.8) * self.pause)
        started, env = time.monotonic(), inside(self.id) | {"AISQUARE_ROLE": "coder"}
        with self.home.spawn(*words, env=env, text=True) as process:
            self.home.in_flight.add(process)
            try:
                output = process.communicate(stdin, timeout=HUNG_S)
            except subprocess.TimeoutExpired:
                process.kill()
                return self.fault(f"{words} hung")
            finally:
                self.home.in_flight.remove(process)
        done = subprocess.CompletedProcess(words, process.returncode, *output)
        done.seconds = time.monotonic() - started
        return None if done.returncode == -signal.SIGKILL else done

    def fault(self, what):
        self.ledger.faults.append(f"{self.home.name}: {what}")
