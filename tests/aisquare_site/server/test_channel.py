"""The board's channel, in this process, where a drawing can be held up."""

import asyncio
import re
import threading
from contextlib import aclosing

from bus import context, team
from bus.web import frames, live
from tests.bus.tui.crew import off_the_loop


def test_the_feed_goes_on_while_the_state_is_drawn_and_repeats_nothing(store, monkeypatch):
    ctx, draw = context.for_command(), frames.state
    team.turn(ctx, on=True)
    say = off_the_loop(lambda words: team.send_note(ctx, words))
    is_drawn, may_finish = threading.Event(), threading.Event()

    def slowly(bus_id):
        state = draw(bus_id)
        if state.drawn_at == 2:
            is_drawn.set()
            may_finish.wait(30)
        return state

    async def listen():
        async with aclosing(live.stream(ctx.bus, None, hold=True)) as stream:
            heard = await anext(stream) + await anext(stream)
            for seq, words in enumerate(("before", "during", "after"), 2):
                await say(words)
                while b"event: feed\nid: %d\n" % seq not in heard:
                    heard += await anext(stream)
                await asyncio.to_thread(is_drawn.wait, 30)
                if words == "during":
                    may_finish.set()
            return heard

    monkeypatch.setattr(frames, "state", slowly)
    heard = asyncio.run(asyncio.wait_for(listen(), 25))
    assert re.findall(rb"event: (?:feed|reset)\nid: (\d+)", heard) == [b"2", b"3", b"4"]
