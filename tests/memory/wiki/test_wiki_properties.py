"""Properties and queries, the log, and following Obsidian's links to parts of pages."""

import pytest

from memory.core.errors import AisquareError
from memory.wiki import properties, queries

HEADS = {
    "Atlas": 'status: active\npriority: 2\ndue: 2027-01-15\nowner: "[[Payments]]"\ntype: project',
    "Borealis": "Status: Done\npriority: 10\nareas: [web, API]\ndue: 2026-12-01",
    "Comet": "props:\n  status: active\n  priority: high",
    "Dust": "broken: {{date}}\npriority: 3",
}


@pytest.fixture
def projects(new):
    for title, head in HEADS.items():
        new(title, front_matter=f"---\n{head}\n---\n", tags=["#big"] * (title == "Dust"))


def titles(found):
    return "".join(page["title"][0] for page in found)


def test_conditions(projects, run):
    for words, expected in [
        (["status=ACTIVE"], "AC"),
        (["status!=active"], "BD"),
        (["priority>2"], "BD"),
        (["priority>=2", "priority<10"], "AD"),
        (["due<2027-01-01"], "B"),
        (["areas=api"], "B"),
        (["owner=payments", "type=project"], "A"),
        (["type=concept"], "BCD"),
        (["title~ME"], "C"),
        (["!status"], "D"),
        (["due", "--sort", "due"], "BA"),
        (["--sort", "due:desc", "--limit", "3"], "ABC"),
        (["--sort", "priority"], "ADBC"),
        (["--where", '{"status": {"in": ["done", "x"]}, "priority": 10}'], "B"),
        (["--where", '{"due": {"exists": false}}'], "CD"),
    ]:
        assert titles(run("query", *words)) == expected, words
    assert titles(run("list", "--tag", "big")) == "D"
    assert run("list-properties")[0]["pages"] == 4


@pytest.mark.parametrize(
    "typed", ["", "=3", "{oops", '{"a": {"like": 1}}', '{"a": [1]}', '{"a":' * 5_000]
)
def test_a_bad_condition_is_explained(typed):
    with pytest.raises(AisquareError, match="A condition is like"):
        queries.conditions([typed])


@pytest.mark.parametrize(
    ("typed", "value"),
    [
        ("3", 3),
        ("1.10", "1.10"),
        ("no", "no"),
        ("true", True),
        ('["a"]', ["a"]),
        ("[[3]]", "[[3]]"),
    ],
)
def test_a_value_comes_back_as_it_was_typed(store, typed, value):
    head = properties.written("", properties.from_pairs([f"key={typed}"]))
    assert properties.read(head) == {"key": value}


def test_setting_a_property_touches_only_its_line(projects, wiki, run):
    page = run("set-prop", "Borealis", "status=open", "areas=null", "--if-rev", 1)
    assert page["revision"] == 2
    kept = "---\nstatus: open\npriority: 10\ndue: 2026-12-01\n---\n"
    assert wiki.find("Borealis").front_matter == kept
    assert run("set-prop", "Borealis", "a=1", "--if-rev", 1)["error"] == "conflict"
    assert run("set-prop", "Borealis", "tags=x")["error"] == "invalid_value"
    gone = run("set-prop", "Comet", "status=null")
    assert gone["properties"] == {"priority": "high"}
    run("restore", page["id"], "--revision", 1, command="context")
    assert titles(run("query", "status=done")) == "B"


def test_a_view_shows_what_fits_now(projects, run):
    run("query", "status=active", "--columns", "priority", "--save", "Open")
    run("new", "Ember", "--prop", "status=active", "--prop", "priority=a|b")
    rows = run("show", "Open")["text"].splitlines()[2:]
    assert rows == ["| [[Atlas]] | 2 |", "| [[Comet]] | high |", "| [[Ember]] | a\\|b |"]


def test_search_reads_aliases_and_properties_without_their_secrets(run):
    secret = "ghp_" + "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0iL3oR5"
    page = run("new", "Gateway", "--alias", "Tollbooth", "--prop", f"note=stripe\n{secret}")
    assert secret not in str(page)
    assert titles(run("search", "tollbooth")) == titles(run("search", "stripe")) == "G"
    run("set-prop", "Gateway", "note=null")
    assert run("search", "stripe") == []


def test_the_log(new, run):
    new("A"), new("B")
    run("remove", "A")
    said = [(one["title"], one["revision"]) for one in run("log")]
    assert said == [("A", 2), ("B", 1), ("A", 1)]
    assert (titles(run("log", "A")), titles(run("log", "--tail", 1))) == ("AA", "A")


def test_a_link_to_a_part_can_be_followed(new, run):
    new("C# notes", "Ship it ^goal\n\n# Plan\n## Risks\nNone.\n# Done\n## Risks\nGone.")
    new("Other", "![[C# notes#^goal]]")
    assert run("get", "Other")["text"] == "Ship it"
    assert run("show", "[[C# notes#Plan#Risks]]")["text"] == "## Risks\nNone.\n"
    assert run("show", "C# notes#Nowhere")["error"] == "not_found"
    assert titles(run("related", "Other", "--type", "relates,embeds")) == "C"
