"""A team that acts in this process, and a gbrain for it to write to."""

import json
import os
import signal
import sys
from contextlib import nullcontext, suppress
from pathlib import Path

from aisquare_site.agents.briefing import compose
from bus import context, team
from bus.distill import catchup
from bus.models import Bus, Event
from bus.presence import sessions
from bus.tasks import claims, plans, transitions
from bus.values import TaskPlan
from memory.access.actors import Actor
from memory.background import runfiles
from memory.models import Entry
from memory.projects import places
from tests.inprocess import InProcess
from tests.world import CODER, PLANNER, RUNNER, wait_until

PERSON, REMOTE = "", "mcp:desktop"
ROLES = {PLANNER: "planner", CODER: "coder", RUNNER: "runner", REMOTE: "remote"}


class Crew:
    def __init__(self, world):
        self.world, self.place = world, places.locate(world.repo)
        self.commands = InProcess(world)

    def ctx(self, who=PERSON):
        if not who:
            return context.at(Actor(), self.place)
        if not context.known_session(who):
            agent = "desktop" if who == REMOTE else "claude-code"
            actor = Actor("agent", "hook", agent, who, ROLES.get(who, ""))
            sessions.start(context.at(actor, self.place), "startup", "", None)
        return context.of_session(context.known_session(who), "cli")

    def say(self, text, kind="note", who=CODER, task=None):
        return team.send_note(self.ctx(who), text, kind=kind, task=task).event

    def decide(self, text, who=CODER, task=None):
        return self.say(text, "decision", who, task)

    def add(self, title):
        return plans.add(self.ctx(PLANNER), TaskPlan(title)).task

    def claim(self, task, who=CODER):
        return claims.claim(self.ctx(who), task)

    def move(self, task, verb, note="", who=CODER):
        return transitions.apply(self.ctx(who), task, verb, note)

    def flood(self, number, kind="note"):
        bus = self.say("the first").bus
        Event.objects.bulk_create(
            Event(
                bus=bus, seq=bus.last_seq + n, kind=kind, actor_kind="agent", note=f"remark {n}"
            ).with_new_id()
            for n in range(1, number + 1)
        )
        Bus.objects.update(last_seq=bus.last_seq + number)

    def distil(self, **options):
        def no_progress(label, total):
            return nullcontext(lambda done: None)

        return catchup.catch_up(self.ctx().bus, no_progress, **options)

    def entry(self, text):
        return Entry.objects.get(text=text)

    def briefing(self):
        return compose.briefing(self.ctx("newcomer")).text


class StandIn:
    def __init__(self, world):
        self.world, self.folder = world, world.home / "tools"
        self.folder.mkdir()
        source = Path(__file__).with_name("gbrain_stand_in.py").read_text()
        (self.folder / "gbrain").write_text(f"#!{sys.executable} -S\n{source}")
        (self.folder / "gbrain").chmod(0o755)
        (self.folder / "calls").touch()
        self.be("well")

    def be(self, mood):
        (self.folder / "mood").write_text(mood)

    def calls(self, verb):
        logged = map(json.loads, (self.folder / "calls").read_text().splitlines())
        return [call for call in logged if call["words"][0] == verb]

    def pages(self):
        files = self.world.data.glob("projects/*/brain/.gbrain/pages/*")
        return {file.name.replace(" ", "/"): file.read_text() for file in files}


def workers(world):
    """The ids of the background workers of this home."""
    found = []
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_worker = b"aisquare_site.cli.worker" in (folder / "cmdline").read_bytes()
            if is_worker and (folder / "cwd").resolve() == world.data / "jobs":
                found.append(int(folder.name))
    return found


def stop_workers(world):
    for pid in workers(world):
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    wait_until(lambda: not workers(world) and not runfiles.is_held(runfiles.TURN))
