import sqlite3
from contextlib import closing

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bus.web import frames
from bus.web.frames import Position
from tests.bus.web.boards import streaming


@pytest.fixture
def catch_up(site, cookie, team):
    def messages(last_event_id):
        headers = {"Cookie": cookie, "Last-Event-ID": last_event_id}
        with streaming(site, f"project={team.project}&after=0&once", headers) as stream:
            return list(stream)

    return messages


def kinds(messages):
    return [message.event for message in messages]


def test_a_reconnect_gets_exactly_the_events_after_its_last_event_id(team, catch_up):
    seqs = [str(team.json("note", text)["payload"]["seq"]) for text in ("one", "two", "three")]
    messages = catch_up(seqs[0])
    assert kinds(messages) == ["feed", "feed", "state", "pause"]
    assert [message.id for message in messages[:2]] == seqs[1:]
    assert "three" in messages[1].html


def test_a_board_that_is_current_is_not_sent_the_state_again(catch_up):
    assert kinds(catch_up(catch_up("1")[-1].id)) == ["alive", "pause"]


def test_a_board_ahead_of_a_restored_store_starts_again(catch_up):
    assert kinds(catch_up("999")) == ["reset", "state", "pause"]


@pytest.mark.sqlite
def test_a_board_that_is_far_behind_starts_from_the_newest_page(team, catch_up):
    team.run("note", "the newest")
    with closing(sqlite3.connect(team.database)) as store, store:
        jump = (frames.CATCH_UP, team.project)
        store.execute("UPDATE bus_event SET seq = seq + ? WHERE bus_id = ? AND seq = 2", jump)
        store.execute("UPDATE bus_bus SET last_seq = last_seq + ? WHERE project_id = ?", jump)
    reset = catch_up("1")[0]
    assert (reset.event, reset.id) == ("reset", str(frames.CATCH_UP + 2))
    assert "the newest" in reset.html


def test_an_open_stream_carries_its_own_projects_events_in_order(site, cookie, team):
    with streaming(site, f"project={team.project}&after=1", {"Cookie": cookie}) as stream:
        assert next(stream).event == "state"
        site.world.run("note", "for another project")
        for text in ("first", "second\n\nevent: reset\ndata: {}"):
            team.run("note", text)
        feed = (message for message in stream if message.event in ("feed", "reset"))
        first, second = next(feed), next(feed)
    assert (first.id, second.id) == ("2", "3")
    assert "first" in first.html
    assert "event: reset" in second.html


@given(st.text())
def test_any_last_event_id_is_a_position_that_the_store_can_hold_or_none(typed):
    position = Position.parse(typed)
    assert position is None or 0 <= position.seq < 2**63


@given(st.integers(0, 10**17), st.text("0123456789abcdef"))
def test_a_position_survives_the_round_trip(seq, digest):
    assert Position.parse(str(Position(seq, digest))) == Position(seq, digest)
