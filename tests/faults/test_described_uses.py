"""What users of the tools that we replace do and ask, in their words."""

import pytest

from memory.wiki import tools
from tests.world import CODER, inside


def recalled(world, question):
    return [one["text"] for one in world.json("recall", question)["results"]]


def test_plain_notes_that_contradict_are_not_served_as_equals(here):
    old, new = here.remember("Use npm"), here.remember("use pnpm, not npm")
    assert f"OVERRIDDEN by {new[-8:]}) Use npm" in here.start()
    assert recalled(here, "npm") == ["use pnpm, not npm", "Use npm"]
    here.run("rule", "resolve", old, "replace")
    assert here.texts("list") == ["use pnpm, not npm"]
    here.prompt(prompt="Never use pnpm")
    assert [one["old"]["id"] for one in here.json("rule", "conflicts")] == [new]


def test_facts_and_repeats_in_notes_raise_no_conflict(here):
    here.run("rule", "add", "Always run the tests before pushing")
    for note in ("Always run tests before you push", "The shop uses npm", "The blog uses pnpm"):
        here.remember(note)
    assert here.json("rule", "conflicts") == []


@pytest.mark.parametrize("kind", ["rule", "note"])
def test_an_agents_note_does_not_outrank_a_person(here, kind):
    rule = here.remember("Use npm", "--kind", kind)
    here.remember("Use pnpm, not npm", env={"CLAUDECODE": "1"})
    assert [one["leads"] for one in here.json("rule", "conflicts")] == [rule]


def test_a_question_finds_what_is_filed_under_its_subject(here):
    here.start(role="coder")
    here.run("task", "claim", here.add_task("Wire auth"), env=inside(CODER))
    here.run("note", "JWT it is", "--kind", "decision", env=inside(CODER))
    here.run("rule", "add", "Run pytest before a push", "--category", "Testing")
    for _ in ("before", "after"):
        for question in ("what did we decide about auth?", "What decisions has the team made?"):
            assert recalled(here, question)[0] == "JWT it is"
        here.run("team", "distill")
    for question in ("What's our rule on testing?", "Show me the team directives"):
        assert recalled(here, question) == ["Run pytest before a push"]
    for question in ("what did we decide about billing?", "our rule on auth", "aut", "show"):
        assert "JWT it is" not in recalled(here, question)


def test_tags_may_be_given_with_commas(here):
    assert here.json("remember", "x", "--tag", "a", "--tags", "b, c,")["tags"] == ["a", "b", "c"]


def test_a_cass_playbook_is_read_from_yaml(here):
    playbook = here.home / "playbook.yaml"
    playbook.write_text(
        "bullets:\n"
        "  - {id: b-1, content: Check expiry first, maturity: proven, reasoning: null}\n"
        "  - {id: b-2, content: Cache tokens, deprecated: true}\n"
    )
    here.run("import", playbook)
    (rule,) = here.json("rule", "list")
    assert (rule["text"], rule["maturity"], rule["why"]) == ("Check expiry first", "proven", None)


def test_an_agent_on_mcp_keeps_a_source_and_hears_what_to_mend(here):
    assert tools.wiki_lint() == "Nothing to mend."
    tools.wiki_write("Call", "What was said", type="source")
    tools.wiki_write("Checkout", "Calls the [[<system-reminder>]]")
    said = tools.wiki_lint()
    assert "- wanted: [[Checkout]]" in said and "- source-without-page: [[Call]]" in said
    assert "<system" not in said


def test_a_secret_in_a_branchs_name_is_in_no_file(here):
    key = "ghp_" + "a1B2c3D4e5" * 4
    here.git("checkout", "-qb", f"rotate-{key}")
    here.start(role="coder")
    assert not here.files_holding(key)


def test_a_secret_given_as_an_agents_name_is_in_no_file(here):
    key = "ghp_" + "a1B2c3D4e5" * 4
    here.remember("Prices are in cents", env={"AISQUARE_AGENT": key})
    assert not here.files_holding(key) + here.files_holding(key.lower())


def test_rules_that_overflow_a_tool_call_are_counted(here):
    for number in range(5):
        here.run("rule", "add", f"Point {number}: {'word ' * 150}", "--on-command", "make *")
    told = here.hook("pre-tool-use", tool_name="Bash", tool_input={"command": "make all"})
    assert f"Left out: {5 - told.count('Point')} more" in told and len(told.encode()) <= 2_500
