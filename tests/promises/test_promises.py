"""Checks that what the user docs showed still works, and that released stores still open."""

import shutil
import sqlite3
from contextlib import closing

import pytest
from django.apps import apps

from aisquare_site.cli import catalog
from memory.accounts import tokens
from tests.aisquare_site.cli import reference
from tests.outside import CHECKOUT
from tests.promises import formats, interface, scenario
from tests.promises.manual import Manual

STORED = sorted(formats.FOLDER.iterdir())
# Migrating takes seconds. The oldest home goes through all that those after it do.
HOMES = [
    pytest.param(
        home,
        id=str(home.relative_to(formats.FOLDER)),
        marks=() if STORED[0] == home or home.is_relative_to(STORED[-1]) else pytest.mark.slow,
    )
    for home in sorted(store.parent for store in formats.FOLDER.rglob(formats.STORE))
]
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


@pytest.mark.parametrize("folder", HOMES)
def test_a_released_store_opens_whole(fresh, folder):
    expected = formats.expected_of(folder)
    formats.move_in(folder, fresh)
    for line, answer in expected["reads"].items():
        if line == "config list":
            answer = {key: value for key, value in answer.items() if key not in GONE_SETTINGS}
        assert formats.like(fresh.json(*line.split()), answer) == answer, line
    assert formats.like(formats.row_counts(fresh.database), expected["rows"]) == expected["rows"]
    if folder in STORED:
        assert fresh.json("task", "next", "--claim")["feedback"]


def permissions_of(database):
    with closing(sqlite3.connect(database)) as db:
        rows = db.execute(
            "SELECT permission.id, app_label, codename FROM auth_permission AS permission"
            " JOIN django_content_type AS type ON type.id = content_type_id"
        )
        return {f"{label}.{codename}": key for key, label, codename in rows}


@pytest.mark.slow
def test_permissions_follow_their_models_to_other_apps(fresh):
    """Grants and the admin's history refer to these rows by id."""
    formats.move_in(formats.FOLDER / "2", fresh)
    before = permissions_of(fresh.database)
    fresh.run("project", "list")
    after = permissions_of(fresh.database)
    assert after["wiki.change_page"] == before["memory.change_page"]
    assert after["accounts.view_apikey"] == before["memory.view_apikey"]
    assert after["memory.view_entry"] == before["memory.view_entry"]
    assert set(before.values()) <= set(after.values())
    ours = [name for name in after if name.startswith("memory.view_")]
    assert {name.removeprefix("memory.view_") for name in ours} == set(
        apps.all_models["memory"]
    ) - {"user_groups", "user_user_permissions"}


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
