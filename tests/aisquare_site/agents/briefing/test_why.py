import pytest

from aisquare_site.agents.briefing import compose, previews
from memory.core.budget import BriefingItem
from tests.aisquare_site.agents.recall.asking import STAGING


def test_why_shows_the_words_that_were_sent_until_they_are_purged(cli):
    entry, task = cli.remember("Use the zebra port"), cli.json("task", "add", "Wire auth")["id"]
    cli.hook("session-start")
    cli.run("context", "edit", entry, "--text", "Use the walrus port")
    cli.run("task", "edit", task, "--title", "Wire logins")
    shown = cli.run("why")
    assert "Use the zebra port (changed since)" in shown and "Wire auth (changed since)" in shown
    assert "walrus" not in shown and "logins" not in shown
    assert {item["text"] for item in cli.json("why")["items"]} == {
        "Use the zebra port",
        "Wire auth",
    }
    cli.run("context", "purge", entry, "--yes")
    assert "(purged)" in cli.run("why") and cli.world.files_holding("zebra") == []


def test_a_pick_is_explained_by_the_words_that_it_had(cli):
    entry = cli.remember(STAGING)
    cli.prompt("which port is the staging database on?")
    cli.run("context", "edit", entry, "--text", "Ask the walrus")
    assert f"{STAGING} (changed since)" in cli.run("why")
    assert "both say port, staging, database" in cli.run("why")


def test_an_item_that_is_no_entry_is_shown_from_its_record(cli):
    item = BriefingItem(
        "Said then", "trn_1234abcd", "the last session here", rest="aisquare learn read x"
    )
    compose.record(previews.context_for(None), compose.Briefing(item.line, 100, [item]), "inject")
    assert "1234abcd    10 B  the last session here  aisquare learn read x" in cli.run("why")


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("rule", "add", "No edits", "--on-path", "dist/**"), "glob"),
        (("policy", "add", "No force", "--on-command", "git push *--force*"), "glob"),
        (("remember", "It broke", "--kind", "result", "--outcome", "failed"), "failed"),
        (("remember", "A long day", "--kind", "diary"), "on request"),
    ],
)
def test_what_stays_out_with_room_to_spare_has_its_true_reason(cli, words, reason):
    uid = cli.json(*words)["id"]
    told = cli.hook("session-start")
    (part,) = cli.json("why")["left_out"]
    assert reason in part["why"] and part["count"] == 1 and "Left out" not in told
    if reason == "glob":
        assert uid[-8:] in cli.run("why")
        assert cli.json("context", "preview")["left_out"] == [part]
