"""A team to act, and a Pilot to watch it on the board."""

import asyncio
import functools
from contextlib import asynccontextmanager
from dataclasses import dataclass

from django.db import connection
from textual.pilot import Pilot

from bus import context, team
from bus.models import State
from bus.presence import sessions
from bus.tasks import claims, plans, transitions
from bus.tui.app import BoardApp
from bus.values import TaskPlan
from memory.access.actors import Actor, ActorKind
from memory.projects import places
from memory.store.transactions import writing


def off_the_loop(write):
    """Django refuses queries on an event loop, which also holds the board to its workers."""

    def and_close(*args, **options):
        try:
            return write(*args, **options)
        finally:
            connection.close()

    return functools.wraps(write)(
        lambda *args, **options: asyncio.to_thread(and_close, *args, **options)
    )


class Crew:
    """The team's side, through the real services."""

    def __init__(self, world):
        self.world, self.place = world, places.locate(world.repo)

    def ctx(self, session=None):
        return context.for_command(session)

    @off_the_loop
    def start(self, session, role="coder", transcript=""):
        team.turn(self.ctx(), on=True)
        actor = Actor(ActorKind.AGENT, "hook", "claude-code", session, role)
        sessions.start(context.at(actor, self.ctx().place), "startup", str(transcript), None)

    @off_the_loop
    def say(self, *notes, session=None):
        ctx = self.ctx(session)
        with writing():
            for note in notes:
                team.send_note(ctx, note)

    @off_the_loop
    def focus(self, session, words):
        team.set_focus(self.ctx(session), words)

    @off_the_loop
    def add(self, title, **plan):
        return plans.add(self.ctx(), TaskPlan(title, **plan)).task

    @off_the_loop
    def claim(self, task, session):
        claims.claim(self.ctx(session), task)

    @off_the_loop
    def move(self, task, verb, note=""):
        transitions.apply(self.ctx(), task, verb, note)

    @off_the_loop
    def call(self, session, why):
        sessions.set_state(self.ctx(session), State.ATTENTION, why)

    @off_the_loop
    def answer(self, session):
        sessions.set_state(self.ctx(session), State.WORKING)

    @asynccontextmanager
    async def watching(self, size=(80, 24)):
        """The board refreshes only on `r`."""
        app, rings = BoardApp(self.place, interval=3_600), []
        app.animation_level = "none"
        app.bell = lambda: rings.append(1)
        async with app.run_test(size=size, notifications=True) as pilot:
            watcher = Watcher(app, pilot, rings)
            await watcher.press()
            yield watcher


@dataclass
class Watcher:
    app: BoardApp
    pilot: Pilot
    rings: list

    async def press(self, *keys):
        await self.pilot.press(*keys)
        await self.pilot.pause()
        while self.app.workers:
            await self.app.workers.wait_for_complete()
            await self.pilot.pause()
        return self.text

    @property
    def text(self):
        """What is on the screen."""
        return "\n".join(strip.text for strip in self.app.screen._compositor.render_strips())

    @property
    def feed(self):
        return [row.body.plain.removeprefix("user notes: ") for row in self.app.feed.rows]
