"""Where rules and decisions meet retention, export, the playbook and the board."""

from datetime import timedelta

import pytest
from django.utils import timezone

from memory.entries import retention
from memory.models import Entry, Prompt
from memory.playbook.models import Evidence
from memory.projects import places
from memory.rules import services
from tests.memory.playbook import people
from tests.world import CODER, RUNNER, inside


def test_an_expired_prompt_takes_its_quote_along(here):
    here.prompt("no, use pnpm not npm!")
    place, said = places.locate(here.repo), "Use pnpm, not npm."
    people.observe(place, said, CODER, RUNNER, quote=said)
    Prompt.objects.update(created_at=timezone.now() - timedelta(40))
    here.run("config", "set", "retention.prompts_days", "30")
    assert retention.erase_expired() == 1
    assert dict(Evidence.objects.values_list("session_id", "reason")) == {CODER: "", RUNNER: said}


def test_a_learned_rule_in_doubt_is_not_shown_at_its_call(here):
    rule = people.observe(places.locate(here.repo), "Pass --frozen to npm", "a", "b")
    services.configure(people.PERSON, rule, on_command=["npm *"])
    call = {"tool_name": "Bash", "tool_input": {"command": "npm ci"}}
    assert "--frozen" in here.hook("pre-tool-use", CODER, **call)
    people.report(rule, False, "c")
    assert here.hook("pre-tool-use", RUNNER, **call) == ""


@pytest.mark.parametrize("name", ["memory.md", "memory.json"])
@pytest.mark.parametrize("importer", [("context", "import"), ("import",)])
def test_an_export_carries_where_a_rule_acts(here, name, importer):
    flags = "--category", "git", "--on-command", "git push *a,b*", "--on-path", "*.lock", "--block"
    ref, file = here.rule("Ask first", *flags), str(here.repo / name)
    [before] = here.json("policy", "list")
    here.run("context", "export", file)
    Entry.objects.filter(uid=ref).delete()
    here.run(*importer, file)
    [after] = here.json("policy", "list")
    for key in ("text", "category", "on_command", "on_path", "blocks"):
        assert after[key] == before[key]


def test_an_agent_cannot_import_a_block(here):
    file = here.repo / "rules.json"
    file.write_text('[{"text": "No git", "kind": "rule", "on_command": "git *", "blocks": true}]')
    here.run("context", "import", str(file), env=inside(CODER))
    [rule] = here.json("rule", "list", "--status", "proposed")
    assert (rule["on_command"], rule["blocks"]) == (["git *"], False)


def test_a_decision_remembered_during_a_failed_attempt_fails_with_it(here):
    def coder(*words):
        return here.json(*words, env=inside(CODER))

    def failed():
        return sorted(Entry.objects.filter(outcome="failed").values_list("text", flat=True))

    def decide(words):
        coder("remember", words, "--kind", "decision")

    here.run("team", "on")
    here.hook("session-start")
    task, other = (here.json("task", "add", title)["id"] for title in ("Cache prices", "Fix login"))
    decide("Before the claim")
    coder("task", "claim", task)
    decide("Keep prices in Redis")
    coder("remember", "The cache is in cache.py")
    coder("task", "claim", other)
    decide("With two in hand")
    coder("task", "done", other)
    for _ in range(2):
        coder("task", "review", task)
        decide("After the hand-in")
        here.run("task", "reopen", task, "--reason", "It loses prices")
        assert failed() == ["Keep prices in Redis"]
        assert "Redis" not in here.hook("session-start", RUNNER)
        coder("task", "claim", task)
        decide("Keep prices in Redis")
        assert failed() == []
