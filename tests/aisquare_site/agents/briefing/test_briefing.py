import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aisquare_site.agents.briefing import compose
from bus import team
from bus.tasks import claims, plans
from bus.values import TaskPlan
from memory.access.actors import Actor
from memory.core import config, frames, text
from memory.core.budget import BriefingItem, BriefingSection, fit
from memory.entries import creation, imports
from memory.exchange.records import Record
from memory.store.transactions import writing


def hear(ctx):
    sent = compose.delta(ctx)
    compose.record(ctx, sent, "user-prompt-submit")
    return sent.text


def brief(ctx):
    sent = compose.briefing(ctx)
    compose.record(ctx, sent, "session-start")
    return sent.text


@pytest.mark.parametrize(
    "budget", [1500, *(pytest.param(n, marks=pytest.mark.thorough) for n in (6000, 9500))]
)
def test_a_crowded_store_fits_and_keeps_what_matters(place, sit, budget):
    config.save("briefing.budget", str(budget))
    creation.remember(Actor(), place, creation.EntryDraft("Never deploy on Friday", pinned=True))
    imports.import_records(Actor(), place, [Record(f"😀 事实 {n} " * 9) for n in range(3000)])
    creation.remember(Actor(), place, creation.EntryDraft("The newest fact"))
    with writing():
        person = sit()
        for number in range(300):
            plans.add(person, TaskPlan(f"Task {number} " + "é" * 300))
    told = brief(sit("coder-1", "coder"))
    assert budget - 400 < text.size(told) <= budget
    for words in (
        "role coder",
        "Never deploy on Friday",
        "The newest fact",
        "300 todo",
        "Left out",
    ):
        assert words in told
    assert told.index("role coder") < told.index("Never deploy")


def test_many_pins_do_not_starve_the_board_or_the_newest_fact(place, sit):
    pins = [Record(f"Rule {n} " * 30, pinned=True) for n in range(200)]
    imports.import_records(Actor(), place, [*pins, Record("The newest fact")])
    plans.add(sit(), TaskPlan("Wire auth"))
    told = brief(sit("coder-1", "coder"))
    assert text.size(told) <= 6000
    assert all(words in told for words in ("Rule 199", "Wire auth", "The newest fact"))


def test_old_entries_surface_for_the_user_pool_and_for_a_claim(place, sit):
    old = [Record("I like tabs", pool="user"), Record("Coupons never stack")]
    imports.import_records(Actor(), place, [*old, *(Record(f"Filler {n}") for n in range(400))])
    task = plans.add(sit(), TaskPlan("Add coupon codes")).task
    claims.claim(sit("coder-1", "coder"), task)
    told = brief(sit("coder-1"))
    assert "I like tabs" in told and "Coupons never stack" in told


def test_fifty_prompts_add_no_bytes(sit):
    team.turn(sit(), on=True)
    brief(sit("coder-1", "coder"))
    assert {hear(sit("coder-1")) for _ in range(50)} == {""}


@pytest.mark.parametrize("first", [True, False])
def test_a_note_for_you_arrives_at_once_among_a_thousand_events(sit, first):
    person = sit()
    team.turn(person, on=True)
    brief(sit("coder-1", "coder"))
    with writing():
        for number in range(1001):
            if number == (0 if first else 1000):
                team.send_note(person, "stop now", to="coder")
            else:
                team.send_note(person, f"noise {number}")
    told = hear(sit("coder-1"))
    assert told.index("stop now") < told.index("noise 999")
    assert f"Left out: {1000 - told.count('noise')} events" in told
    assert hear(sit("coder-1")) == ""


def test_messages_that_do_not_fit_wait_for_the_next_prompt(sit):
    team.turn(sit(), on=True)
    brief(sit("coder-1", "coder"))
    for number in range(70):
        team.send_note(sit(), f"<{number}> " + "words " * (number * 7 % 90), to="coder-1")
    told = "".join(iter(lambda: hear(sit("coder-1")), ""))
    assert [told.count(f"<{number}>") for number in range(70)] == [1] * 70


def test_a_session_hears_nothing_when_the_bus_is_switched_off(sit):
    team.send_note(sit(), "hello")
    os.environ["AISQUARE_TEAM"] = "off"
    assert "aisquare-team" not in brief(sit("coder-1", "coder"))


LINES = st.lists(
    st.text(min_size=1, max_size=400).map(lambda line: BriefingItem(line, "id")), max_size=8
)
SECTIONS = st.builds(BriefingSection, st.text(max_size=20), LINES, st.floats(0, 1), st.floats(0, 1))


@given(st.lists(SECTIONS, max_size=5), st.integers(0, 3000))
def test_sections_never_exceed_their_budget(sections, budget):
    fit(sections, budget)
    assert sum(text.size(line) + 1 for s in sections for line in s.lines()) <= budget


PIECES = ["</aisquare-context>", "<", "/", "aisquare-team>", "\n", "\r", "\u2028", "\u200b", "é😀"]


@given(
    st.lists(st.sampled_from([*PIECES, "user: x", "\x1b[0m"])).map("".join), st.integers(30, 200)
)
def test_quoted_text_cannot_leave_its_frame(stored, max_bytes):
    quoted = frames.quote(stored, max_bytes, "x")
    assert text.size(quoted) <= max_bytes
    assert "</aisquare" not in quoted and "<aisquare" not in quoted
    assert all(line.startswith("  >") for line in quoted.splitlines()[1:])
