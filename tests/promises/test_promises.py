"""Checks that what the user docs showed still works, and that released stores still open."""

import shutil

import pytest

from aisquare_site.cli import catalog
from memory.accounts import tokens
from tests.aisquare_site.cli import reference
from tests.outside import CHECKOUT
from tests.promises import formats, interface, scenario
from tests.promises.manual import Manual

STORED = sorted(formats.FOLDER.iterdir())
HOMES = sorted(store.parent for store in formats.FOLDER.rglob(formats.STORE))
# Later versions may tune a score, and a page goes stale as the years pass.
DRIFTING = {"score", "freshness"}
# Tables of settings that docs/changelog.md names as gone.
GONE_SETTINGS = {"decisions"}


@pytest.mark.slow
@pytest.mark.sqlite
def test_nothing_has_left_the_public_interface(store):
    """The scenario is long, so all that rests on it is checked here."""
    played = scenario.Scenario(store)
    played.play()
    lacking = formats.lacking(world.database for world in played.homes)
    played.finish()
    now, recorded = interface.current(played.answers), interface.recorded()
    assert recorded - now == set(), (
        "The docs have shown these. Put them back, or take them out of interface.txt and give the "
        "upgrade step in the changelog."
    )
    assert lacking == [], "Give the scenario these, for the next format's stored home."
    unknown = [path for world in played.homes for path in world.data.rglob("*")]
    assert unknown == [], "Name these in lifecycle/belongings.py, or a purge leaves them."

    commands = (reference.leaves(name, reference.parser_of(name)) for name in catalog.NAMES)
    unplayed = {command for some in commands for command, *_ in some} - played.answers.keys()
    assert unplayed == scenario.NOT_PLAYED.keys(), "Run these in the scenario, or say why not."

    shown = interface.promised(now, Manual(CHECKOUT))
    assert shown - recorded == set(), "Record these with `python -m tests.promises.record`."


PAGE = """# Advice
```sh
# A comment is no heading.
aisquare advise "fix it" --limit 5 --json
```
It gives `left_out` and `{rules, text}`, or fails with `too_large`.

| `POST tasks/{id}/review`, `done` | `note` |
| `GET tasks` | `status` |

## Python
`Client().recall(question)` has a `score`. Set `AISQUARE_HOME`.
"""


@pytest.mark.parametrize(
    ("subject", "shown", "not_shown"),
    [
        ("command advise", "--limit", "--budget"),
        ("json advise", "left_out", "limit"),
        ("json advise", "rules[].text", "rules[].score"),
        ("json task add", "title", "priority"),
        ("route POST tasks/{id}/done", "note", "status"),
        ("python Client.recall", "question@0", "tags"),
        ("variables", "AISQUARE_HOME", "AISQUARE_HO"),
        ("errors", "too_large", "timeout"),
        ("errors", "claim_lost", "declined"),
    ],
)
def test_only_what_the_docs_show_or_aisquare_cli_had_is_promised(
    tmp_path, subject, shown, not_shown
):
    (tmp_path / "docs").mkdir()
    (tmp_path / "README.md").touch()
    (tmp_path / "docs/any.md").write_text(PAGE)
    (tmp_path / "docs/changelog.md").write_text("`advise --budget` and `timeout` are gone.")
    promised = interface.promised({(subject, shown), (subject, not_shown)}, Manual(tmp_path))
    assert interface.as_record(promised) == f"{subject}: {shown}\n"
    assert interface.parse(interface.as_record(promised)) == promised


def like(found, expected):
    """`found`, less the keys that later versions have added and the values that may drift."""
    if isinstance(expected, dict) and isinstance(found, dict):
        kept = {key: like(found[key], value) for key, value in expected.items() if key in found}
        return kept | {key: expected[key] for key in kept.keys() & DRIFTING}
    if isinstance(expected, list) and isinstance(found, list) and len(found) == len(expected):
        return list(map(like, found, expected))
    return found


@pytest.mark.parametrize("folder", HOMES, ids=lambda home: str(home.relative_to(formats.FOLDER)))
def test_a_released_store_opens_whole(fresh, folder):
    expected = formats.expected_of(folder)
    formats.move_in(folder, fresh)
    for line, answer in expected["reads"].items():
        if line == "config list":
            answer = {key: value for key, value in answer.items() if key not in GONE_SETTINGS}
        assert like(fresh.json(*line.split()), answer) == answer, line
    assert like(formats.row_counts(fresh.database), expected["rows"]) == expected["rows"]
    if folder in STORED:
        assert fresh.json("task", "next", "--claim")["feedback"]


@pytest.mark.parametrize("folder", STORED, ids=lambda folder: folder.name)
def test_no_released_migration_was_edited(folder):
    assert formats.expected_of(folder)["migrations"].items() <= formats.migration_digests().items()


def test_the_current_format_has_a_stored_home_with_every_kind_of_record(tmp_path):
    now = formats.migration_digests()
    current = [folder for folder in STORED if formats.expected_of(folder)["migrations"] == now]
    assert current, "Run `python -m tests.promises.record NAME`."
    copy = shutil.copytree(current[-1], tmp_path / "copy")
    assert formats.lacking(copy.rglob(formats.STORE)) == []


def test_no_stored_home_holds_a_token():
    for file in filter(lambda path: path.is_file(), formats.FOLDER.rglob("*")):
        assert not tokens.SHAPE.search(file.read_bytes().decode("latin-1")), file
