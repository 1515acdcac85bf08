"""The stored texts of what sessions were sent: shown as they were, and erased with their source."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.access import viewers
from memory.access.actors import Actor
from memory.accounts import members, users
from memory.entries import purges, retention
from memory.models import Injection, Prompt
from memory.projects import places, sent_texts, traffic
from memory.transcripts.models import Transcript
from memory.transcripts.purges import move
from tests.aisquare_site.dashboard import past
from tests.inprocess import InProcess
from tests.memory.accounts.test_sharing import act

WORK = [("user", "Move the quetzal cart to Redis"), ("edit", "cart.py"), ("agent", "Half is done")]


@pytest.fixture
def cli(desk):
    return InProcess(desk.world)


def kept():
    return dict(Injection.objects.exclude(text="").values_list("session_id", "text"))


def test_the_page_and_why_give_the_text_that_the_hooks_printed(cli, desk):
    desk.remember("Use the <b>zebra</b> port")
    past.session(desk.project.pk, "earlier", *WORK)
    told = [cli.hook("session-start", "a").strip()]
    desk.remember("The staging database is on port 5433")
    told.append(cli.prompt("a", "which port is the staging database on?").strip())
    assert "Half is done" in told[0] and "5433" in told[1]
    assert [one["text"] for one in cli.json("why", "a")["sent"]] == told
    assert cli.json("why")["text"] == told[0]
    page, said = desk.get("/memory/session/a"), cli.run("why", "a").stdout
    for line in "\n".join(told).splitlines():
        assert " ".join(line.split()) in page.text
        assert f"| {line}" in said
    assert "<b>zebra" not in page.html and "not kept" not in page.text + said


def test_a_message_without_its_text_is_rebuilt(cli, desk):
    past.session(desk.project.pk, "earlier", *WORK)
    cli.hook("session-start", "a")
    Injection.objects.update(text="")
    for shown in (desk.get("/memory/session/a").text, cli.run("why", "a").stdout):
        assert "Half is done" in shown and "Where the work" in shown and "not kept" in shown
    assert cli.json("why", "a")["sent"][0]["text"] is None


def test_a_session_that_was_quoted_before_it_was_read_is_linked(cli, desk):
    cli.prompt("earlier", "Move the quetzal cart to Redis")
    Prompt.objects.update(answer="Half is done")
    cli.hook("session-start", "a")
    past.session(desk.project.pk, "earlier", *WORK)
    assert "From “Move the quetzal cart" in desk.get("/memory/session/a").text


def test_purging_an_entry_erases_only_the_messages_that_held_it_however_cut(cli, desk):
    cli.hook("session-start", "before")
    entry = desk.remember("quetzal" + "é" * 6_000)
    assert "quetzal" in cli.hook("session-start", "after")
    assert "injection" not in str(cli.json("context", "purge", entry.uid, "--yes")["copies"])
    assert list(kept()) == ["before"] and cli.files_holding("quetzal") == []


def test_a_hook_that_waited_for_a_purge_leaves_no_copy(cli, desk, monkeypatch):
    entry, scrub = desk.remember("The quetzal vault opens at noon"), purges.scrub
    cli.hook("session-start", "a")
    chosen = kept()["a"]

    def record_first():
        monkeypatch.setattr(purges, "scrub", scrub)
        Injection.objects.update(text=chosen)
        return scrub()

    monkeypatch.setattr(purges, "scrub", record_first)
    cli.run("context", "purge", entry.uid, "--yes")
    assert cli.files_holding("quetzal") == []


def test_a_purge_erases_a_message_that_had_the_words_from_a_note(cli, desk):
    words = "The quetzal vault opens with the blue key"
    cli.start("a", "coder")
    cli.run("note", words, "--to", "coder")
    assert words in cli.prompt("a", "go on")
    cli.run("context", "purge", desk.remember(words).uid, "--yes")
    assert "quetzal" not in str(kept())


@pytest.mark.parametrize("source", ["first", "second", "commit"])
def test_purging_any_source_of_a_hand_off_erases_it(cli, desk, source):
    cli.git("checkout", "-b", "cart")
    shop, more = desk.project.pk, [("user", "continue"), ("edit", "cart.py"), ("agent", "Nearly")]
    stored = {
        "first": past.session(shop, "first", *WORK, branch="cart", days=2),
        "second": past.session(shop, "second", *more, branch="cart", days=1),
        "commit": past.commit(shop, "e" * 40, "Tidy", branch="cart"),
        "other": past.session(shop, "other", ("user", "Write the blog"), branch="blog", days=9),
    }
    told = cli.hook("session-start", "a")
    assert all(part in told for part in ("quetzal", "Nearly", "Tidy"))
    cli.run("context", "purge", stored["other"].uid, "--yes")
    assert list(kept()) == ["a"]
    cli.run("context", "purge", stored[source].uid, "--yes")
    assert kept() == {}


def test_purging_a_session_erases_what_it_was_told(cli, desk):
    cli.hook("session-start", "a")
    cli.run("context", "purge", past.session(desk.project.pk, "a", *WORK).uid, "--yes")
    assert kept() == {}


@pytest.mark.parametrize("how", ["purged", "expired", "expired with its transcript"])
def test_a_prompt_takes_the_hand_off_that_quoted_it_along(cli, desk, how):
    if how.endswith("transcript"):
        past.session(desk.project.pk, "earlier", *WORK)
    else:
        cli.prompt("earlier", "Move the quetzal cart to Redis")
        Prompt.objects.update(answer="Half is done")
    assert "quetzal" in cli.hook("session-start", "a")
    if how == "purged":
        cli.run("context", "purge", Prompt.objects.get().uid, "--yes")
    else:
        long_ago = timezone.now() - timedelta(9)
        Prompt.objects.update(created_at=long_ago)
        Transcript.objects.update(ended_at=long_ago)
        cli.run("config", "set", retention.PROMPTS, "7")
        cli.run("worker", "--drain")
    assert cli.files_holding("quetzal") == []


def test_nothing_typed_with_capture_off_is_in_a_stored_message(cli, desk):
    desk.remember("The staging database is on port 5433", kind="snippet")
    cli.run("capture", "pause")
    cli.prompt("a", "which port is the quetzal staging database on?")
    cli.hook("stop", "a", last_assistant_message="The quetzal is on 5433")
    cli.hook("session-start", "a", source="compact")
    cli.hook("session-start", "b")
    assert "5433" in kept()["a"] and cli.files_holding("quetzal") == []


def test_old_texts_go_as_new_ones_come_and_their_figures_stay(cli, desk, monkeypatch):
    for name, days in (("old", 31), ("recent", 29)):
        cli.hook("session-start", name)
        sent = Injection.objects.filter(session_id=name)
        sent.update(created_at=timezone.now() - timedelta(days))
    monkeypatch.setattr(traffic, "PRUNE_EVERY", 1)
    cli.hook("session-start", "new")
    assert sorted(kept()) == ["new", "recent"]
    assert cli.json("why", "old")["totals"]["bytes"] > 0


def test_a_members_briefing_is_not_stored_and_their_purge_reaches_the_hosts(team):
    uid = team.api("wendy").add("entries", text="We deploy the quetzal on Fridays")["id"]
    assert "quetzal" in team.host.hook("session-start", "a")
    place = places.locate(team.host.repo)
    with viewers.viewing(members.viewer_of(users.named("wendy"))):
        traffic.record_injection(Actor(), place, "mcp", "Her private words", size=1, budget=1)
    assert list(kept()) == ["a"]
    act(team.browser("wendy"), "purge", uid)
    assert kept() == {}


def test_a_part_that_many_messages_repeat_is_judged_once(cli, desk):
    desk.remember("The quetzal vault\nopens at noon")
    for session in "abc":
        cli.hook("session-start", session)
    judged = []
    found = sent_texts.holding(lambda part: judged.append(part) or "quetzal" in part)
    assert len(found) == 3
    assert ["noon" in part for part in judged if "quetzal" in part] == [True]


def test_a_session_that_moves_takes_the_messages_with_its_diary_along(cli, desk):
    transcript = past.session(desk.project.pk, "earlier", *WORK)
    transcript.diary = desk.remember("The quetzal cart is half done")
    transcript.save()
    assert "quetzal cart is half" in cli.hook("session-start", "a")
    move(transcript, desk.project)
    assert kept() == {}
