"""Verbs that take an id take several."""

import pytest

from aisquare_site.cli import catalog
from tests.aisquare_site.cli import reference
from tests.world import CODER

# One session's text is paged or framed, and a conflict is between two entries.
ONLY_ONE = {"learn read", "rule resolve", "context handoff"}


def test_every_verb_with_an_id_takes_several():
    single = {
        command
        for name in catalog.NAMES
        for command, _, parser in reference.leaves(name, reference.parser_of(name))
        for one in parser._actions
        if one.metavar == "ID" and not one.option_strings and one.nargs != "+"
    }
    assert single == ONLY_ONE


def test_one_id_gives_an_object_and_several_an_array(world):
    a, b, c = (world.remember(f"Fact {word}") for word in ("alpha", "beta", "gamma"))
    assert world.json("context", "remove", a) == {"removed": a}
    assert world.json("context", "remove", b, c, b[-8:]) == [{"removed": b}, {"removed": c}]
    assert world.run("context", "restore", a, b).stdout.count("Restored: ") == 2
    edited = world.json("context", "edit", a, b, "--add-tag", "greek")
    assert [entry["tags"] for entry in edited] == [["greek"], ["greek"]]
    shown = world.run("context", "history", a, b).stdout
    assert shown.startswith(f"==> {a} <==\n1 ") and f"\n\n==> {b} <==\n1 " in shown
    assert world.error("context", "edit", a, b, "--text", "Same", code=2) == "usage"


@pytest.mark.parametrize("resident", ["0", "1"])
def test_an_unknown_id_stops_all_and_a_refusal_only_its_own(world, resident):
    how = {"env": {"AISQUARE_RESIDENT": resident}}
    a, b, c = map(world.add_task, "abc")
    problem = world.json("task", "drop", a, "uuuu", b, "oooo", code=1, **how)
    assert (problem["error"], problem["ref"]) == ("not_found", "uuuu")
    assert "oooo" in problem["message"] and problem["message"].endswith("Nothing was done.")
    assert {task["status"] for task in world.json("task", "list")} == {"todo"}

    world.start(CODER)
    world.run("task", "drop", b)
    mine = ("--as", CODER)
    first, refused, last = world.json("task", "claim", a, b, c, *mine, code=1, **how)
    assert (first["status"], last["status"]) == ("doing", "doing")
    assert (refused["error"], refused["ref"]) == ("invalid_state", b)
    said = world.run("task", "done", b, c, *mine, code=1, **how).stderr
    assert f"error: {b}: " in said and f"Done for 1 of 2, and not for {b}." in said
    assert [task["status"] for task in world.json("task", "list")] == ["doing", "dropped", "done"]


def test_rules_pages_and_skills(world):
    rules = [world.json("rule", "add", words)["id"] for words in ("Use pnpm", "Sign commits")]
    assert len(world.json("rule", "feedback", *rules, "--helpful")) == 2
    assert world.error("rule", "remove", rules[0], world.remember("No rule")) == "not_found"
    assert world.json("rule", "remove", *rules) == [{"removed": rule} for rule in rules]

    for title in ("Gift", "Gift Cards"):
        world.run("wiki", "new", title, "--body", f"About {title}")
    assert world.error("wiki", "remove", "Gift", "Wrap") == "not_found"
    assert [page["title"] for page in world.json("wiki", "show", "Gift", "Gift Cards")] == [
        "Gift",
        "Gift Cards",
    ]
    assert len(world.json("wiki", "remove", "Gift", "Gift Cards")) == 2

    names = [skill["name"] for skill in world.json("skill", "list")[:2]]
    assert len(world.json("skill", "export", *names, "out")) == 2
    assert sorted(folder.name for folder in (world.repo / "out").iterdir()) == sorted(names)
