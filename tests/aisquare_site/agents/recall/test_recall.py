import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from aisquare_site.agents.recall import selectors
from bus import context
from bus.distill import gbrain
from memory.search import indexes
from tests.aisquare_site.agents.recall.asking import DEPLOYS, FACTS, PRICES
from tests.memory.search.test_search import FINDS
from tests.world import CODER

JWT = "We chose JWT for authentication. " + "It keeps the servers stateless. " * 40 + "The end."


def test_a_result_is_a_whole_entry_with_its_score_and_reason(memory):
    uid = memory.remember(JWT, "--kind", "decision")
    found = memory.json("recall", "what did we decide about auth servers?")
    assert set(found) == {"query", "output", "results"}
    [result] = found["results"]
    assert result.pop("score") > 0
    assert result.pop("why") == "holds servers; holds words like auth"
    result["why"] = result.pop("entry_why")
    assert result == memory.json("context", "show", uid)
    shown = memory.run("recall", "auth")
    assert JWT in found["output"] and JWT in shown
    assert f"decision by user, {result['updated_at'][:10]}" in shown


def test_no_match_is_not_an_error_but_no_question_is(memory):
    assert memory.results("anything") == []
    assert memory.run("recall", "anything") == "" and "brain enable" in memory.stderr
    assert memory.json("recall", " ", code=1)["error"] == "invalid_value"


def test_events_rank_among_entries_before_and_after_they_are_distilled(memory):
    memory.fill([*FACTS, "The lobby has a cache of umbrellas"])
    for _ in range(2):
        memory.run("note", "Redis holds the session cache", "--kind", "decision")
    before = memory.results("which session cache?")
    memory.run("team", "distill")
    after = memory.results("which session cache?")
    for name in ("text", "kind", "author", "event_id", "created_at"):
        assert [result[name] for result in before] == [result[name] for result in after]
    assert [before[0]["id"][:4], after[0]["id"][:4]] == ["evt_", "ctx_"]
    assert before[0]["text"] == "Redis holds the session cache"


def test_what_was_removed_does_not_come_back_through_its_event(memory):
    memory.run("note", "The vault code is swordfish", "--kind", "decision")
    memory.run("team", "distill")
    memory.run("note", "The vault code is swordfish", "--kind", "decision")
    [result] = memory.results("vault")
    memory.run("context", "remove", result["id"])
    assert memory.results("vault") == []
    memory.run("context", "purge", result["id"], "--yes")
    assert memory.results("vault") == []


def test_a_superseded_entry_is_marked_and_brings_its_successor_above_it(memory):
    old = memory.remember("Deploy with Capistrano")
    new = memory.remember("Releases go out through Argo", "--supersedes", old)
    first, second = memory.results("capistrano")
    assert (first["id"], second["id"]) == (new, old)
    assert first["score"] > second["score"] and first["why"] == f"replaces {old[-8:]}"
    assert f"SUPERSEDED by {new[-8:]}" in memory.run("recall", "capistrano")
    assert [result["id"] for result in memory.results("capistrano", "-n", 1)] == [new]
    assert memory.texts("capistrano", "--status", "superseded") == ["Deploy with Capistrano"]


@pytest.mark.parametrize("distilled", [False, True])
def test_a_failed_attempt_is_marked_and_comes_last(memory, distilled):
    memory.remember("The queue is kept in Postgres, polled by workers")
    memory.run("team", "on")
    memory.hook("session-start")
    task = memory.json("task", "add", "Speed things up")["id"]
    memory.run("task", "claim", task, "--as", CODER)
    memory.run("note", "Kafka queue", "--kind", "decision", "--task", task, "--as", CODER)
    memory.run("task", "drop", task)
    if distilled:
        memory.run("team", "distill")
    current, failed = memory.results("the queue")
    assert (failed["text"], failed["outcome"], failed["task_id"]) == ("Kafka queue", "failed", task)
    assert current["score"] > failed["score"]
    assert "FAILED ATTEMPT" in memory.run("recall", "kafka")


def test_filters_narrow_entries_and_events_alike(memory):
    memory.remember("Cache in my editor", "--user", "--tag", "tools")
    memory.remember("Cache keys", "--file", "keys.py", "--pin")
    memory.run("note", "Cache for an hour", "--kind", "decision")
    for flags, expected in {
        ("--user",): ["Cache in my editor"],
        ("--tag", "TOOLS"): ["Cache in my editor"],
        ("--file", "keys.py"): ["Cache keys"],
        ("--pinned",): ["Cache keys"],
        ("--kind", "decision", "--author", "use"): ["Cache for an hour"],
        ("--author", "nobody"): [],
        ("--status", "deleted"): [],
    }.items():
        assert memory.texts("cache", *flags) == expected, flags


def test_another_project_is_not_searched_but_a_hubs_team_is(memory, monkeypatch):
    hub = memory.world.new_repo("hub")
    monkeypatch.chdir(hub)
    memory.remember("Invoices are private to the hub")
    memory.run("note", "Invoices are numbered yearly", "--kind", "decision")
    memory.run("team", "distill")
    monkeypatch.chdir(memory.world.repo)
    assert memory.texts("invoices") == []
    joined = {"AISQUARE_TEAM_HUB": str(hub)}
    assert memory.texts("invoices", env=joined) == ["Invoices are numbered yearly"]


def test_gbrains_hits_are_merged_whole_and_obey_the_filters(memory, monkeypatch):
    memory.fill()
    event = memory.json("note", JWT, "--kind", "decision")["payload"]["id"]
    memory.run("team", "distill")
    monkeypatch.setattr(gbrain, "search", lambda bus, query, limit: [(event, 0.4)])
    found = [(result["text"], result["why"]) for result in memory.results("prices")]
    assert found == [(PRICES, "holds prices"), (JWT, "found by gbrain")]
    assert memory.texts("prices", "--kind", "note") == [PRICES]


def test_identifiers_and_every_script_are_found(memory):
    memory.fill(FINDS)
    expected = {query: [text] for text, queries in FINDS.items() for query in queries}
    assert {query: memory.texts(query)[:1] for query in expected} == expected


def test_a_word_at_the_end_of_a_long_entry_is_found(memory):
    memory.fill([DEPLOYS, "filler " * 14_000 + "zeppelin"])
    assert [text[-8:] for text in memory.texts("zeppelin")] == ["zeppelin"]


def test_the_indexs_totals_and_frequencies_follow_its_entries(memory):
    assert indexes.of_entries().totals() == (0, 0)
    memory.fill(f"common {'even' if n % 2 else 'odd'} {n}" for n in range(600))
    memory.run("context", "purge", memory.remember("gone soon"), "--yes")
    assert indexes.of_entries().totals() == (600, 1_800)
    counted = indexes.of_entries().frequencies(["common", "odds", "17", "gone"], 600)
    assert counted == {"common": 600, "odds": pytest.approx(300, abs=5), "17": 1, "gone": 0}


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from('"*:^()-+ \0\ud800é存'), min_size=1))
def test_no_question_or_prompt_is_a_syntax_error(memory, question):
    memory.fill()
    found = selectors.recall(context.for_command(), f"prices {question}")
    assert PRICES in [one.entry.text for one in found.results]
    memory.prompt(f"two words {question}")
