"""What ships with the product, and installing it."""

import re
import shlex

import pytest

from aisquare_site.cli import catalog, dispatch
from memory.skills import manifests, shipped

SHIPPED = shipped.guides() | shipped.starters()
COMMAND = re.compile(r"`aisquare ([^`]+)`|^ *aisquare (.+)$", re.MULTILINE)


@pytest.mark.parametrize("name", SHIPPED)
def test_it_is_a_valid_skill_and_every_command_in_it_parses(name):
    said = SHIPPED[name].text(full=True)
    manifests.validate(said)
    assert manifests.stated_name(said) == name
    commands = [inline or line for inline, line in COMMAND.findall(said)]
    assert commands
    for command in commands:
        first, *words = shlex.split(command, comments=True)
        assert first in catalog.NAMES, command
        args = dispatch.command(first).create_parser("aisquare", first).parse_args(words)
        if first == "skills":
            assert args.name and all(map(shipped.guide, args.name))


def test_guides_are_listed_and_printed(cli):
    assert [guide["name"] for guide in cli.json("skills")] == list(shipped.guides())
    short, full = cli.run("skills", "get", "bus"), cli.run("skills", "get", "--full", "bus")
    assert full.startswith(short) and "claim_lost" in full and "claim_lost" not in short
    assert cli.json("skills", "get", "../starters", code=1)["error"] == "not_found"


def test_init_moves_freely_between_its_own_forms(cli, store):
    home, link = store.repo / ".agents/skills/aisquare", store.repo / ".claude/skills/aisquare"
    for flags in ([], [], ["--full"], ["--no-symlink", "--full"], ["--no-symlink"], []):
        cli.run("skill", "init", *flags)
        assert link.is_symlink() == ("--no-symlink" not in flags)
        for top in (home, link):
            assert (top / "references").exists() == ("--full" in flags)
            assert "skills get aisquare --full" in (top / "SKILL.md").read_text()
    assert str(link.readlink()) == "../../.agents/skills/aisquare"


@pytest.mark.parametrize("place", [".agents", ".claude"])
@pytest.mark.parametrize("was_ours", [False, True])
def test_init_replaces_the_users_file_only_by_force(cli, store, place, was_ours):
    if was_ours:
        cli.run("skill", "init", "--no-symlink")
    own = store.repo / place / "skills/aisquare/SKILL.md"
    own.parent.mkdir(parents=True, exist_ok=True)
    own.write_text("Mine")
    before = set(store.repo.rglob("*"))
    assert cli.json("skill", "init", code=1)["error"] == "conflict"
    assert (own.read_text(), set(store.repo.rglob("*"))) == ("Mine", before)
    cli.run("skill", "init", "--force")
    assert "skills get" in own.read_text()


def test_init_accepts_a_shared_folder_but_no_link_out_of_the_project(cli, store, home):
    (store.repo / ".claude").symlink_to(home)
    assert "leads out" in cli.json("skill", "init", "--force", code=1)["message"]
    (store.repo / ".claude").unlink()
    (store.repo / ".claude").symlink_to(".agents")
    assert cli.json("skill", "init")["links"] == []
    assert (store.repo / ".claude/skills/aisquare/SKILL.md").is_file()
