"""`why SESSION` and `why --usage`."""

import pytest

from memory.models import Injection
from tests.aisquare_site.dashboard import past
from tests.inprocess import InProcess

AGENT = {"CLAUDE_CODE_SESSION_ID": "first", "CLAUDECODE": "1"}


@pytest.fixture
def cli(store):
    return InProcess(store)


def test_any_session_has_an_account(cli, desk):
    entry = desk.remember("Use the zebra port")
    cli.hook("session-start", "first")
    cli.run("context", "edit", entry.uid, "--text", "Use the walrus port")
    cli.hook("session-start", "first-2")
    past.session(
        desk.project.pk,
        "first",
        ("user", "Move the cart to Redis"),
        ("edit", "cart.py"),
        ("agent", "I decided to keep the old keys."),
    )
    said = cli.run("why", "first").stdout
    for part in ("Goal: Move the cart", "keep the old keys", "cart.py", "zebra port (changed"):
        assert part in said
    assert "walrus" not in said and "walrus" in cli.run("why", "first-").stdout
    account = cli.json("why", "first")
    assert account["turns"] == 3 and account["totals"]["bytes"] == account["sent"][0]["bytes"]
    assert cli.error("why", "fir") == "ambiguous_id"
    assert cli.error("why", "other") == cli.error("why", "") == "not_found"


def test_usage_counts_only_what_happened(cli, desk):
    often, once, never = (desk.remember(f"Fact {word}") for word in ("often", "once", "never"))
    rule = cli.json("rule", "add", "Always run the linter")["id"]
    past.sent(desk.project.pk, "a", often, once, size=700, days=40)
    past.sent(desk.project.pk, "a", often, trigger="prompt-recall", size=50)
    assert [one["times"] for one in cli.json("why", "--usage")["most_sent"]] == [2, 1]
    past.sent(desk.project.pk, "b", often, size=300)
    cli.run("recall", "never")
    cli.run("recall", "never", env=AGENT)
    cli.run("context", "show", never.uid, env=AGENT)
    cli.run("rule", "feedback", rule, "--helpful", env=AGENT)
    used = cli.json("why", "--usage")
    assert [(d["briefings"], d["later"]) for d in used["days"] if d["messages"]] == [(300, 50)]
    assert used["most_sent"][0] == {"id": often.uid, "text": "Fact often", "times": 3, "bytes": 120}
    assert [one["id"] for one in used["never_sent"]["oldest"]] == [never.uid, rule]
    assert used["lookups"] == 2 and [(x["id"], x["times"]) for x in used["looked_up"]] == [
        (never.uid, 2)
    ]
    assert [one["id"] for one in used["helpful"]] == [rule]
    assert "350 bytes in 2 messages" in cli.run("why", "--usage").stdout
    Injection.objects.filter(session_id="a").delete()
    assert [one["times"] for one in cli.json("why", "--usage")["most_sent"]] == [1]


def test_advice_counts_as_a_lookup_of_its_rules(cli, desk):
    rule = cli.json("rule", "add", "Always run the linter")["id"]
    cli.run("advise", "mend the linter", env=AGENT)
    assert [one["id"] for one in cli.json("why", "--usage")["looked_up"]] == [rule]


def test_a_lookup_keeps_no_query_and_withholds_nothing(cli, desk):
    cli.hook("session-start", "first")
    desk.remember("The staging database is on port 5433")
    cli.run("recall", "staging quetzal", env=AGENT)
    assert "quetzal" not in str(list(Injection.objects.values()))
    assert "5433" in cli.prompt("first", "which port is the staging database on?")


def test_a_lookup_through_the_resident_is_counted_once_and_leaves_no_text(world):
    world.remember("The staging database is on port 5433")
    assert world.json("recall", "staging quetzal", env=AGENT)["results"]
    assert world.json("why", "--usage")["lookups"] == 1 and world.files_holding("quetzal") == []
