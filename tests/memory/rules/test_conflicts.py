import json
import random
from itertools import combinations
from pathlib import Path

import pytest

from memory.language import clashes
from memory.rules.models import Conflict
from tests.memory.rules import labelled
from tests.world import CODER, RUNNER, inside

NPM, PNPM = "Use npm", "use pnpm, not npm"
PAIRS = """
contradicts | Use npm | use pnpm, not npm
contradicts | Always use npm for installs | From now on use pnpm instead of npm
contradicts | Use npm as the package manager | Use pnpm
contradicts | Always use npm to install packages | Use pnpm, not npm
contradicts | Use npm for package management | Use pnpm, not npm, for package management
contradicts | Install dependencies with npm | Never use npm
contradicts | Always use tabs for indentation | Use 4 spaces for indentation
contradicts | Indent with tabs | Indent with spaces
contradicts | Always squash commits before merging | Never squash commits
contradicts | Always deploy on Fridays | Never deploy on Friday
contradicts | Use single quotes | Always use double quotes
contradicts | Always use semicolons | No semicolons
contradicts | Maximum line length is 100 | Maximum line length is 120
overlaps | Use JWT for auth | Use session cookies for auth
contradicts | We decided to go with MySQL | Switch from MySQL to Postgres
contradicts | Prefer unittest over pytest | Prefer pytest over unittest
contradicts | Always mock the database in tests | Don't mock the database
contradicts | Use moment for dates | Avoid moment; it is too large
contradicts | Store prices as floats | Store prices as cents, not floats
contradicts | Use Jest for tests | Use Vitest for tests
overlaps | Always run the tests before committing | Run tests before every commit
overlaps | Never push to main | Do not push directly to main.
overlaps | Use pnpm, not npm | use pnpm instead of npm
overlaps | Use pnpm | Use pnpm, not npm
- | Never commit secrets | Scan for secrets before every commit
- | Never push to main | Always push to a feature branch
overlaps | Never push without running the tests | Always push after running the tests
- | Never deploy on Friday | Always deploy with the script
- | Use tabs in Makefiles | Use spaces in Python files
- | Use tabs | Use spaces in YAML
- | Use pytest for tests | Use fixtures for tests
- | Use Postgres for orders | Use SQLite for the cache
- | Never use mocks | Delete unused mocks
- | Use pnpm, not npm | Use ruff, not flake8
- | Never use npm | Never use yarn
- | Always run the linter before committing | Always run the tests before committing
- | Service 1 listens on port 9001 | Service 2 listens on port 9002
- | Standing rule number 1 | Standing rule number 2
- | Use type hints | Use type hints sparingly in scripts under tools and notebooks
- | Never use any | Use unknown for parsed JSON
"""


@pytest.mark.parametrize("row", PAIRS.strip().splitlines())
def test_what_clashes(row):
    kind, one, other = row.split(" | ")
    assert (clashes.between(one, other) or "-") == (clashes.between(other, one) or "-") == kind


def test_labelled_pairs():
    false, recall = labelled.judged(Path(__file__).with_name("pairs.txt"), clashes.between)
    assert false == [] and recall >= 0.85


def test_the_newer_leads_and_both_are_marked_wherever_they_are_served(here):
    old, new = here.rule("Use npm for installs"), here.rule("use pnpm, not npm")
    here.run("context", "edit", old, "--add-tag", "js")
    [conflict] = here.json("rule", "conflicts")
    assert (conflict["old"]["id"], conflict["leads"]) == (old, new)
    question = "should we use npm for installs?"
    for said in (
        here.prompt(question),
        here.hook("session-start", RUNNER),
        here.run("recall", question),
    ):
        assert said.index(f"overrides {old[-8:]}") < said.index(f"OVERRIDDEN by {new[-8:]}")
    assert "OVERRIDDEN" in here.run("advise", question)
    assert "OVERRIDDEN" in here.run("rule", "list") and "OVERRIDDEN" in here.run("context", "list")
    assert here.json("rule", "show", old)["conflicts"] == [
        {"other": new, "kind": "contradicts", "leads": False}
    ]


def test_an_agent_does_not_outrank_a_person_or_settle_anything(here):
    rule = here.rule(NPM)
    here.hook("session-start")
    decision = here.json("remember", PNPM, "--kind", "decision", env=inside(CODER))["id"]
    here.rule("Never use npm", env=inside(CODER))
    assert {conflict["leads"] for conflict in here.json("rule", "conflicts")} == {rule}
    assert "Never use npm" not in here.hook("session-start", RUNNER)
    refused = here.json("rule", "resolve", decision, "replace", env=inside(CODER))
    assert refused["error"] == "not_allowed"
    assert here.json("rule", "resolve", rule, "skip")["error"] == "ambiguous_id"
    assert here.json("rule", "resolve", rule, "skip", "--with", decision)["id"] == rule


@pytest.mark.parametrize(
    ("how", "left"),
    [
        (["replace"], [PNPM]),
        (["skip"], [NPM]),
        (["keep"], [NPM, PNPM]),
        (["merge", "--text", "Use pnpm; npm only publishes"], ["Use pnpm; npm only publishes"]),
    ],
)
def test_settling(here, how, left):
    old, new = here.rule(NPM), here.rule(PNPM)
    assert here.json("rule", "resolve", new, "merge")["error"] == "invalid_value"
    here.run("rule", "resolve", new, *how)
    here.run("context", "edit", old, "--add-tag", "js")
    assert here.rules() == left and here.json("rule", "conflicts") == []
    assert "conflict" not in here.hook("session-start")


def test_a_merge_keeps_where_both_rules_acted(here):
    here.rule("Never push to main", "--on-command", "git push * main")
    new = here.rule("Do not push directly to main", "--on-command", "git push", "--block")
    kept = here.json("rule", "resolve", new, "merge")
    assert kept["on_command"] == ["git push * main", "git push"] and kept["blocks"]


def test_a_conflict_follows_its_entries(here):
    def leaders():
        return [conflict["leads"] for conflict in here.json("rule", "conflicts")]

    old, new = here.rule(NPM), here.rule(PNPM)
    here.rule(NPM)
    assert leaders() == [old]
    here.run("context", "edit", new, "--text", "Use ruff")
    assert leaders() == []
    here.run("context", "edit", new, "--text", PNPM)
    here.run("rule", "resolve", new, "replace")
    here.run("context", "restore", old)
    assert leaders() == [old]
    here.run("context", "purge", old)
    assert not Conflict.objects.exists() and "conflict" not in here.run("rule", "list")


def test_imports_prompts_and_distilled_decisions_raise_conflicts(here):
    records = [{"text": text, "kind": "decision"} for text in ("Use tabs", "Use spaces", NPM)]
    here.run("context", "import", "-", stdin=json.dumps(records).encode())
    assert "rule conflicts" in here.prompt("From now on use pnpm, not npm")
    here.run("team", "on")
    for decision in ("Use JWT for auth", "Use cookies for auth"):
        here.run("note", decision, "--kind", "decision")
    here.run("team", "distill")
    assert [conflict["new"]["text"] for conflict in here.json("rule", "conflicts")] == [
        "Use spaces",
        "From now on use pnpm, not npm",
        "Use cookies for auth",
    ]


def test_projects_do_not_clash_with_each_other(here, store):
    here.rule(NPM)
    blog = store.new_repo("blog")
    here.hook("user-prompt-submit", RUNNER, cwd=str(blog), prompt="Never use npm")
    assert not Conflict.objects.exists()
    here.rule("Always use npm", "--user")
    assert Conflict.objects.count() == 2 and len(here.json("rule", "conflicts")) == 1


def test_the_quick_test_hides_no_clash():
    texts = [text for row in PAIRS.strip().splitlines() for text in row.split(" | ")[1:]]
    dice, words = random.Random(0), " ".join(texts).split()
    pairs = list(combinations(texts, 2))
    for one, other in zip(texts[::2] * 60, texts[1::2] * 60, strict=True):
        changed = other.split()
        changed[dice.randrange(len(changed))] = dice.choice(words)
        pairs.append((one, " ".join(changed)))
    pairs += [("Store sessions in Redis", "Store sessions in Postgres")]
    assert [pair for pair in pairs if clashes.between(*pair) != clashes.compared(*pair)] == []
