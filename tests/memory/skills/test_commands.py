"""Adding, exporting and using skills."""

import os
import random

import pytest

from memory.skills import shipped
from tests.world import inside


def tree(top):
    return {
        path.relative_to(top): path.is_file() and (path.read_bytes(), os.access(path, os.X_OK))
        for path in top.rglob("*")
    }


@pytest.mark.parametrize("seed", range(3))
def test_an_export_is_the_folder_that_was_added(cli, folder, home, seed):
    chance, source = random.Random(seed), folder(body="Café  \n\n\tend")
    said = (source / "SKILL.md").read_text().replace("\n", chance.choice(["\n", "\r\n"]))
    (source / "SKILL.md").write_bytes(said.encode(["utf-8", "utf-8-sig", "utf-16"][seed]))
    (source / "empty/too").mkdir(parents=True)
    for number in range(12):
        file = source.joinpath(*chance.sample(["a b", "日本", ".x"], number % 3), f"-{number}")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(chance.randbytes(chance.choice([0, 3, 40, 5_000])))
        file.chmod(chance.choice([0o644, 0o755]))
    assert cli.json("skill", "add", source)["created"]
    assert not cli.json("skill", "add", source)["changed"]
    for _ in range(2):
        cli.run("skill", "export", "deploy-web", home / "out")
        assert tree(home / "out/deploy-web") == tree(source)


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda top: (top / "x").symlink_to(top.parent / "private"), "leads out"),
        (lambda top: (top / "x").symlink_to(top.parent), "leads out"),
        (lambda top: (top / "x").symlink_to("x"), "symbolic links"),
        (lambda top: (top / "SKILL.md").write_bytes(b"Caf\xe9"), "SKILL.md is not UTF-8"),
        (lambda top: os.mkfifo(top / "x"), "neither a plain file"),
        (lambda top: (top / "x").touch() or os.truncate(top / "x", 33 << 20), "32 MiB"),
        (lambda top: top.joinpath(*"x" * 21).mkdir(parents=True), "20 levels"),
        (lambda top: (top / "SKILL.md").unlink(), "has no SKILL.md"),
        (lambda top: (top / "SKILL.md").write_text("# Just prose"), "no description"),
        (lambda top: (top / "SKILL.md").write_text("---\nname: x\n---\n"), "no description"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(cli, folder, spoil, named):
    source = folder()
    (source.parent / "private").write_text("mine")
    spoil(source)
    assert named in cli.json("skill", "add", source, code=1)["message"]
    assert cli.json("skill", "list", "--project") == []


@pytest.mark.parametrize("link", ["", "scripts", "scripts/go"])
def test_an_export_follows_no_link_in_its_target(cli, folder, home, link):
    source, elsewhere, target = folder(), home / "elsewhere", home / "out/deploy-web"
    for top in (source / "scripts", elsewhere):
        top.mkdir()
        (top / "go").write_text(top.name)
    cli.run("skill", "add", source)
    (target / link).parent.mkdir(parents=True)
    (target / link).symlink_to(elsewhere / "go" if link.endswith("go") else elsewhere)
    before = tree(elsewhere)
    assert cli.json("skill", "export", "deploy-web", target.parent, code=1)["error"] == "conflict"
    assert not (target / "SKILL.md").exists()
    cli.run("skill", "export", "deploy-web", target.parent, "--force")
    assert (tree(target), tree(elsewhere)) == (tree(source), before)


def test_a_redacted_file_is_named_going_in_and_coming_out(cli, folder, home):
    secret, source = "ghp_" + "aB3dE5gH7j" * 4, folder()
    (source / "go.sh").write_text(f"TOKEN={secret}\n")
    for words in (("add", source), ("export", "deploy-web", home / "out")):
        cli.run("skill", *words)
        assert "go.sh" in cli.stderr and "secret" in cli.stderr
    assert cli.world.files_holding(secret) == []


def test_starters_are_no_entries_and_give_way_to_an_earned_skill(cli, folder):
    assert [one["name"] for one in cli.json("skill", "list")] == list(shipped.starters())
    assert cli.json("skill", "show", "flaky-tests", env=inside("s1"))["starter"]
    assert cli.json("context", "search", "flaky") == cli.results("flaky tests") == []
    assert cli.json("skill", "remove", "flaky-tests", code=1)["error"] == "invalid_state"
    cli.run("skill", "add", folder("flaky-tests", body="Ours."))
    assert len(cli.json("skill", "list")) == len(shipped.starters())
    assert cli.json("skill", "show", "flaky-tests")["text"].endswith("Ours.")
    cli.run("skill", "remove", "flaky-tests")
    assert cli.json("skill", "show", "flaky-tests")["starter"]


def test_the_projects_skill_hides_the_users(cli, folder):
    cli.run("skill", "add", folder(body="Here."))
    cli.run("skill", "add", folder(body="Anywhere."), "--user")
    assert cli.run("skill", "show", "deploy-web").endswith("Here.\n")
    assert cli.run("skill", "show", "deploy-web", "--user").endswith("Anywhere.\n")


def test_confidence_rises_with_separate_sessions_and_never_falls(cli, folder):
    cli.run("skill", "add", folder())
    seen = [
        cli.json("skill", "show", "deploy-web", env=session and inside(session))["confidence"]
        for session in (None, "s1", "s1", "s2", "s3", "s4")
    ]
    assert seen == ["low", "low", "low", "medium", "medium", "high"]
    assert cli.json("skill", "add", folder(body="Rewritten."))["confidence"] == "high"


def test_a_body_is_searched_but_neither_listed_nor_briefed(cli, folder):
    uid = cli.json("skill", "add", folder(body="Warm the okapi cache."))["id"]
    assert cli.json("context", "list") == []
    assert [entry["id"] for entry in cli.json("context", "search", "okapi")] == [uid]
    cli.run("context", "edit", uid, "--pin")
    briefing = cli.hook("session-start", source="startup")
    assert "skill show deploy-web" in briefing and "okapi" not in briefing


@pytest.mark.parametrize("suffix", ["md", "json"])
def test_an_export_of_entries_carries_the_manifest(cli, folder, home, suffix):
    added = cli.json("skill", "add", folder(body="# Steps\n\n- One\n"))
    cli.run("context", "export", home / f"all.{suffix}")
    cli.run("skill", "remove", "deploy-web")
    cli.run("context", "import", home / f"all.{suffix}")
    assert cli.json("skill", "show", "deploy-web")["text"] == added["text"]


def test_search_reads_the_other_files_as_they_are_now(cli, folder):
    def found(word):
        return [entry["title"] for entry in cli.json("context", "search", word)]

    source = folder()
    (source / "rollback.md").write_bytes("Flatten with ghostscript.".encode("utf-16"))
    (source / "logo.png").write_bytes(b"\x89PNG\0\0\0\1 zebra \0\2\3")
    cli.run("skill", "add", source)
    assert (found("ghostscript"), found("zebra")) == (["deploy-web"], [])
    (source / "rollback.md").unlink()
    cli.run("skill", "add", source)
    assert found("ghostscript") == []


@pytest.mark.parametrize(
    ("stated", "name"),
    [
        ("other-name", "other-name"),
        ("git:co", "git-co"),
        ("My Tool", "my-tool"),
        ("../../up_here", "up-here"),
        ("", "the-folder"),
    ],
)
def test_a_skill_that_clients_load_is_added_whatever_it_is_called(cli, folder, home, stated, name):
    source = folder("The Folder")
    (source / "SKILL.md").write_text(f"---\nname: {stated}\ndescription: Use when: x\n---\nGo.\n")
    uid = cli.json("skill", "add", source)["id"]
    assert cli.json("skill", "show", stated or name)["name"] == name
    cli.run("skill", "export", name, home / "out")
    assert tree(home / "out" / name) == tree(source)
    assert not cli.json("skill", "add", home / "out" / name)["changed"]
    assert cli.json("context", "edit", uid, "--text", "Stop.")["title"] == name


def test_an_export_of_entries_holds_no_half_of_a_skill(cli, folder):
    ((source := folder()) / "go.sh").write_text("true")
    for one in (source, folder("plain", "Only words")):
        cli.run("skill", "add", one)
    assert [one["title"] for one in cli.json("context", "export", "--format", "json")] == ["plain"]


def test_an_empty_folder_is_not_counted_as_a_file(cli, folder, home):
    ((source := folder()) / "assets").mkdir()
    assert " 1 file," in cli.run("skill", "add", source)
    assert "Wrote 1 file " in cli.run("skill", "export", "deploy-web", home / "out")
