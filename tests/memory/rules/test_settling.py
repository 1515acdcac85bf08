"""Merging, replacing, keeping and restoring change no block, proposal or other project unasked."""

import pytest

from memory.access.actors import Actor
from memory.entries import merges, selectors
from memory.projects import places
from tests.world import CODER, RUNNER, inside

NPM, PNPM = "Use npm", "use pnpm, not npm"
BLOCK = ("--on-command", "pnpm *", "--block")


def is_refused(here, line="pnpm i", **more):
    here.run("enforce", "enable")
    call = {"tool_name": "Bash", "tool_input": {"command": line}}
    return "deny" in str(here.answer("pre-tool-use", **call, **more))


def merge(here, *refs, **changes):
    entries = [selectors.get(ref) for ref in refs]
    draft = merges.proposal(entries)
    vars(draft).update(changes)
    return merges.merge(Actor(), places.locate(here.repo), entries, draft)


def proposal(here, text, *flags):
    here.hook("session-start")
    return here.rule(text, *flags, env=inside(CODER))


@pytest.mark.parametrize(("flag", "still"), [("--block", True), ("--no-block", False)])
def test_a_rule_that_contradicts_a_block_replaces_it_only_with_a_word_on_it(here, flag, still):
    here.rule(NPM, *BLOCK)
    new = here.rule(PNPM)
    assert "--no-block" in here.json("rule", "resolve", new, "replace")["message"]
    assert is_refused(here) and len(here.json("rule", "conflicts")) == 1
    here.run("rule", "resolve", new, "replace", flag)
    assert here.rules() == [PNPM] and is_refused(here) == still


@pytest.mark.parametrize(("how", "blocking"), [("replace", 0), ("skip", 1), ("merge", 1)])
def test_a_rule_that_says_the_same_takes_the_block_over(here, how, blocking):
    for at, text in enumerate(["Never push to main", "Do not push directly to main"]):
        new = here.rule(text, *["--on-command", "git push", "--block"] * (at == blocking))
    assert here.json("rule", "resolve", new, how)["blocks"]
    assert len(here.rules()) == 1 and is_refused(here, "git push")


def test_no_other_route_ends_or_widens_a_block(here):
    plain, blocking = here.rule("Keep the lock file tidy"), here.rule(NPM, *BLOCK)
    shown = here.rule("Mind the tests", "--on-command", "pytest")
    assert here.json("remember", "Anything goes", "--supersedes", blocking)["error"]
    with pytest.raises(Exception, match="only a rule can"):
        merge(here, plain, blocking, kind="note")
    with pytest.raises(Exception, match="cannot do both"):
        merge(here, shown, blocking)
    merge(here, plain, blocking)
    assert len(here.rules()) == 2 and is_refused(here) and not is_refused(here, "pytest")


def test_a_proposal_stays_one_when_kept_restored_or_merged(here):
    here.rule(NPM)
    first, second = proposal(here, PNPM), proposal(here, "Squash before merging")
    assert "only proposed" in here.run("rule", "resolve", first, "keep")
    here.run("rule", "remove", first)
    assert here.json("context", "restore", first)["status"] == "proposed"
    assert here.json("context", "restore", first, "--revision", "1")["status"] == "proposed"
    assert merge(here, first, second).status == "proposed" and here.rules() == [NPM]
    here.run("context", "approve", first)
    here.run("rule", "remove", first)
    assert here.json("context", "restore", first)["status"] == "active"


@pytest.mark.parametrize(
    ("order", "how"),
    [(1, ["replace"]), (-1, ["skip"]), (1, ["merge", "--text", "Install with pnpm, not npm"])],
)
def test_settling_with_the_user_pool_changes_this_project_alone(here, store, order, how):
    blog = str(store.new_repo("blog"))
    refs = {words[0]: here.rule(*words) for words in [(NPM, "--user"), (PNPM,)][::order]}
    kept = here.json("rule", "resolve", refs[PNPM], *how)
    here.run("context", "edit", refs[NPM], "--add-tag", "js")
    assert kept["pool"] == "project" and here.rules() == [kept["text"]]
    assert here.json("rule", "conflicts") == [] and here.rules("--user") == [NPM]
    question = "should we use npm for installs?"
    for said in (here.prompt(question), here.hook("session-start"), here.run("recall", question)):
        assert refs[NPM][-8:] not in said
    elsewhere = here.hook("session-start", RUNNER, cwd=blog)
    assert NPM in elsewhere and "pnpm" not in elsewhere and "conflict" not in elsewhere
    assert NPM in here.run("context", "export")
    here.run("rule", "remove", kept["id"])
    assert here.rules() == [NPM]


def test_a_block_of_the_user_pool_ends_here_or_everywhere_as_asked(here, store):
    blog = {"session": RUNNER, "cwd": str(store.new_repo("blog"))}
    here.rule(NPM, "--user", *BLOCK)
    own = here.rule(PNPM)
    here.run("rule", "resolve", own, "replace", "--no-block")
    assert not is_refused(here) and is_refused(here, **blog)
    here.run("context", "edit", own, "--text", "Never use npm")
    here.run("rule", "resolve", own, "replace", "--no-block", "--everywhere")
    assert not is_refused(here, **blog) and here.rules("--user") == []
