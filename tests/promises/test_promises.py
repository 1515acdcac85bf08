"""The two promises: programs keep working, and stores keep opening."""

import shutil

import pytest

from aisquare_site import catalog
from memory.accounts import tokens
from tests.commands import reference
from tests.promises import formats, interface, scenario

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
    now, promised = interface.current(played.answers), interface.recorded()
    assert promised - now == set(), "Released programs rely on these. Put them back."
    assert lacking == [], "Give the scenario these, for the next format's stored home."
    unknown = [path for world in played.homes for path in world.data.rglob("*")]
    assert unknown == [], "Name these in lifecycle/belongings.py, or a purge leaves them."

    commands = (reference.leaves(name, reference.parser_of(name)) for name in catalog.NAMES)
    unplayed = {command for some in commands for command, *_ in some} - played.answers.keys()
    assert unplayed == scenario.NOT_PLAYED.keys(), "Run these in the scenario, or say why not."

    assert now - promised == set(), "Record these with `python -m tests.promises.record`."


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
