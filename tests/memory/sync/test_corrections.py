"""A session that was briefed from an old copy hears of the change at its next hook."""

import pytest

from tests.memory.sync.machines import DAY, clock_off_by, settle
from tests.world import CODER

pytestmark = pytest.mark.machines

TOOL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
HOOKS = [
    ("user-prompt-submit", {"prompt": "go on"}),
    ("post-tool-use", TOOL),
    ("session-start", {"source": "resume"}),
]


@pytest.mark.parametrize(("hook", "payload"), HOOKS)
def test_a_replaced_rule_is_corrected_once(ana, ben, hook, payload):
    old = ana.json("rule", "add", "Deploy with make ship")["id"]
    note = ana.remember("The port is 80")
    settle(ana, ben)
    ana.remember("Deploy with just release", "--kind", "rule", "--supersedes", old)
    ana.run("rule", "add", "Sign every commit")
    ana.edit(note, "The port is 81")
    ana.sync()
    assert "make ship" in ben.hook("session-start", CODER, source="startup")

    ben.sync()
    said = ben.hook(hook, CODER, **payload)
    assert f"[{old[-8:]}] was replaced" in said
    for words in ("just release", "Sign every commit", "The port is 81"):
        assert words in said.partition("</aisquare-context>")[0]
    assert "has changed" not in ben.hook(hook, CODER, **payload)


def test_a_rule_that_its_author_withdraws_ends_for_a_teammates_session(ana, ben):
    rule = ana.json("rule", "add", "Deploy with make ship")["id"]
    settle(ana, ben)
    ben.hook("session-start", CODER, source="startup")
    ana.run("context", "edit", rule, "--local")
    settle(ana, ben)
    assert f"[{rule[-8:]}] no longer holds" in ben.hook("post-tool-use", CODER, **TOOL)
    assert ben.hook("post-tool-use", CODER, **TOOL) == ""


def test_only_what_bears_on_a_session_is_corrected(store):
    kept, removed = store.remember("The port is 80"), store.remember("The host is db1")
    store.hook("session-start", CODER, source="startup")
    store.run("context", "edit", kept, "--add-tag", "net")
    store.remember("Lunch is at noon")
    assert store.hook("post-tool-use", CODER, **TOOL) == ""
    store.run("context", "remove", removed)
    assert f"[{removed[-8:]}] no longer holds" in store.hook("post-tool-use", CODER, **TOOL)


@pytest.mark.parametrize("skews", [(365 * DAY, 0), (0, -365 * DAY)])
def test_the_rule_that_was_saved_last_leads_whatever_the_clock(store, skews):
    rules = "Always use tabs for indentation", "Never use tabs for indentation"
    for rule, skew in zip(rules, skews, strict=True):
        with clock_off_by(skew):
            added = store.json("rule", "add", rule)
    assert [conflict["leads"] for conflict in added["conflicts"]] == [True]


def test_a_stored_message_goes_with_the_id_by_which_a_withdrawal_would_find_it(ana, ben):
    ana.remember("The heron code is blue")
    ana.sync()
    ben.remember("The heron code is blue")
    ben.hook("session-start", CODER, source="startup")
    assert "heron" in ben.json("why")["text"]
    ben.sync()
    assert ben.json("why")["text"] is None
