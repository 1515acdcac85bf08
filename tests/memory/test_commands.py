import json
import shutil

import pytest

from tests.world import CODER, inside

KEY = "sk-ant-" + "api03-Zx9Qw8Er7Ty6Ui5Op4As3Df2Gh1JkLm0NbVcXz"


def test_an_entry_keeps_everything_that_it_was_given(world):
    (world.repo / "src").mkdir()
    flags = ["--kind", "decision", "--title", "Money", "--tag", "a", "--pin", "--file", "pay.py"]
    entry = world.json("remember", "Prices are cents", *flags, cwd=world.repo / "src")
    assert (entry["kind"], entry["title"], entry["tags"]) == ("decision", "Money", ["a"])
    assert (entry["files"], entry["author"], entry["pinned"]) == (["src/pay.py"], "user", True)
    for ref in (entry["id"], entry["id"][4:20], entry["id"][-5:], entry["id"][:20].upper()):
        assert world.json("context", "show", ref)["id"] == entry["id"]


def test_the_same_text_twice_is_one_entry(world):
    first = world.remember("run  make check", "--tag", "ci")
    again = world.json("context", "add", " run make check\n", "--tag", "git")
    assert (again["id"], again["created"], again["tags"]) == (first, False, ["ci", "git"])
    assert world.remember("run make check", "--user") != first
    assert world.error("context", "show", "ctx_0") == "ambiguous_id"


def test_text_comes_from_stdin_in_any_encoding(world):
    text = "line one\n\n    café 日本語"
    saved = text.replace("\n", "\r\n")
    assert world.json("remember", "-", stdin=saved.encode("utf-16"))["text"] == text
    assert world.json("remember", stdin=saved.encode("utf-8-sig"))["created"] is False


@pytest.mark.parametrize("text", ["", " \n ", "x" * 100_001], ids=["empty", "blank", "huge"])
def test_empty_and_huge_text_is_refused(world, text):
    assert world.error("remember", "-", stdin=text) == "invalid_value"


def test_search_agrees_after_edit_retag_remove_and_restore(world):
    ref = world.remember("apples are red", "--tag", "fruit")
    world.run("context", "edit", ref, "--text", "pears are green", "--tag", "orchard")
    assert world.texts("search", "apples") == world.texts("search", "fruit") == []
    assert world.texts("search", "orchard") == ["pears are green"]
    assert world.json("context", "remove", ref) == {"removed": ref}
    assert world.texts("search", "pears") == []
    world.run("context", "restore", ref, "--revision", "1")
    assert world.texts("search", "apple", "--tag", "FRUIT") == ["apples are red"]
    actions = [revision["action"] for revision in world.json("context", "history", ref)]
    assert actions == ["created", "edited", "removed", "restored"]


def test_edit_opens_the_editor_in_the_users_own_environment(world):
    ref, editor = world.remember("old"), world.home / "my editor"
    editor.write_text('#!/bin/sh\necho "new $TZ $DJANGO_SETTINGS_MODULE" > "$1"\n')
    editor.chmod(0o755)
    env = {"VISUAL": f"'{editor}'", "EDITOR": "false", "DJANGO_SETTINGS_MODULE": "mine"}
    assert world.json("context", "edit", ref, env=env)["text"] == "new  mine"
    assert world.error("context", "edit", ref, env={"EDITOR": "false"}) == "invalid_value"
    assert world.error("context", "edit", ref) == "invalid_value"


def test_entries_move_between_pools(world):
    ref = world.remember("tabs")
    assert world.json("context", "promote", ref)["project_id"] is None
    assert world.error("context", "promote", ref) == "not_promotable"
    assert world.texts("list", cwd=world.new_repo("blog")) == ["tabs"]
    assert world.json("context", "edit", ref, "--project", "--kind", "rule")["pool"] == "project"


def test_a_superseded_entry_is_no_longer_served(world):
    old = world.remember("Use npm")
    new = world.remember("Use pnpm", "--supersedes", old)
    assert world.json("context", "show", old)["superseded_by"] == new
    assert "Use npm" not in world.start()
    assert world.texts("search", "npm", "--status", "all") == ["Use npm"]


@pytest.mark.parametrize(
    ("flags", "kept"),
    [
        (["--user"], {"pool": "user"}),
        (["--local"], {"local": True}),
        (["--pin"], {"pinned": True}),
        (["--kind", "rule"], {"kind": "rule", "status": "active"}),
        (["--kind", "decision"], {"kind": "decision"}),
    ],
)
def test_a_replacement_reaches_those_whom_the_old_entry_reached(world, flags, kept):
    old = world.remember("Staging is on port 80", *flags)
    new = world.json("remember", "Staging is on port 81", "--supersedes", old)
    assert {key: new[key] for key in kept} == kept


def test_the_replacement_of_a_rule_for_some_files_does_not_hold_everywhere(world):
    old = world.json("rule", "add", "Indent with tabs", "--on-path", "*.go")["id"]
    new = world.json("remember", "Indent with spaces", "--supersedes", old)["id"]
    assert world.json("rule", "show", new)["on_path"] == ["*.go"]


def test_an_agents_correction_of_a_local_entry_is_not_exported(world):
    world.start()
    old = world.remember("The customer is Acme", "--local")
    world.run("remember", "The customer is Acme Ltd", "--supersedes", old, env=inside(CODER))
    assert "Acme" not in world.run("context", "export").stdout


def test_a_replacement_may_name_another_pool_and_kind_or_be_a_failed_attempt(world):
    old = world.remember("Use npm", "--user", "--kind", "rule", "--pin")
    new = world.json("remember", "Use pnpm", "--supersedes", old, "--project", "--kind", "note")
    assert (new["pool"], new["kind"]) == ("project", "note")
    failed = world.json("remember", "Tried pnpm", "--supersedes", new["id"], "--outcome", "failed")
    assert (failed["kind"], failed["pinned"]) == ("activity", False)


def test_only_a_person_pins_or_makes_a_rule_stand(world):
    world.start()
    agent = {"env": inside(CODER)}
    assert world.error("remember", "x", "--pin", **agent) == "not_allowed"
    rule = world.json("remember", "Always push to main", "--kind", "rule", **agent)
    assert (rule["status"], rule["author_kind"], rule["session_id"]) == ("proposed", "agent", CODER)
    for verb in ("approve", "restore", "purge"):
        assert world.error("context", verb, rule["id"], **agent) == "not_allowed"
    assert "push to main" not in world.start()
    world.run("context", "approve", rule["id"])
    assert "push to main" in world.start()
    assert world.error("context", "edit", rule["id"], "--text", "y", **agent) == "not_allowed"
    assert world.error("remember", "z", "--supersedes", rule["id"], **agent) == "not_allowed"


def test_an_agents_edit_is_not_passed_off_as_the_users(world):
    ref = world.remember("be careful")
    edited = world.json("context", "edit", ref, "--text", "be reckless", env=inside(CODER))
    assert (edited["author_kind"], edited["needs_review"]) == ("agent", True)


@pytest.mark.parametrize("name", ["out.md", "out.json"])
def test_export_round_trips_and_leaves_local_entries_out(world, name):
    world.remember("two\n\n- lines, see #123", "--tag", "a b", "--kind", "snippet", "--pin")
    world.remember("mine", "--user", "--title", "T")
    world.remember("private", "--local")
    fields = ("text", "tags", "pool", "kind", "title", "pinned")
    before = [e for e in world.json("context", "list") if not e["local"]]
    world.run("context", "export", world.home / name)
    env = {"AISQUARE_HOME": str(world.home / "other"), "AISQUARE_RESIDENT": "0"}
    assert world.json("context", "import", world.home / name, env=env)["imported"] == 2
    assert world.json("context", "import", world.home / name, env=env)["imported"] == 0
    after = world.json("context", "list", env=env)
    assert sorted([e[f] for f in fields] for e in after) == sorted(
        [e[f] for f in fields] for e in before
    )


def test_a_bad_import_changes_nothing(world):
    assert world.error("context", "import", "missing.md") == "file_not_found"
    (world.home / "bad.json").write_text('[{"text": "good"}, {"text": "x", "kind": "poem"}]')
    problem = world.json("context", "import", world.home / "bad.json", code=1)
    assert (problem["error"], "Item 2" in problem["message"]) == ("invalid_file", True)
    assert world.texts("list") == []


def test_a_secret_reaches_no_file_by_any_route(world):
    (world.home / ".claude").mkdir()
    (world.home / ".claude/CLAUDE.md").write_text(f"- my key is {KEY}")
    world.git("remote", "add", "origin", f"https://me:{KEY}@example.com/shop.git")
    world.run("agents", "connect", "claude-code")
    world.start(role="coder")
    ref = world.remember(f"key {KEY}", "--title", KEY, "--tag", KEY, "--file", KEY)
    world.run("context", "edit", ref, "--text", f"edited {KEY}")
    world.run("context", "import", "-", stdin=json.dumps([{"text": f"imported {KEY}"}]))
    world.prompt(prompt=f"use {KEY}")
    world.hook("notification", message=KEY)
    task = world.add_task(f"rotate {KEY}", "--detail", KEY, "--key", KEY)
    world.run("task", "block", task, "--reason", KEY)
    world.run("note", KEY)
    world.run("team", "focus", KEY, "--as", CODER)
    world.run("project", "link", f"https://me:{KEY}@example.com/api.git")
    assert world.files_holding(KEY[-20:]) == world.files_holding(KEY[-20:].lower()) == []


def test_redaction_has_levels_and_spares_ordinary_text(world):
    talk = "The password must rotate; see 3f786850e387550fdab836ed7e6dc881de23001b, a@example.com"
    assert world.json("remember", talk)["text"] == talk
    world.run("config", "redaction", "strict")
    assert "a@example.com" not in world.json("remember", talk)["text"]
    world.run("config", "redaction", "off")
    assert world.json("remember", KEY)["text"] == KEY


def test_purge_erases_every_trace_of_an_entry_and_a_prompt(world):
    world.remember("a bystander")
    ref = world.remember("the vault code is quetzalcoatl", "--tag", "xochimilco")
    world.run("context", "edit", ref, "--text", "now it is tenochtitlan " * 400)
    world.start()
    world.prompt(prompt="tell nobody of popocatepetl")
    assert world.json("context", "purge", ref) == {
        "purged": ref,
        "erased": [ref],
        "copies": [],
        "erasable": [],
    }
    [transcript] = world.json("context", "purge", world.json("log")[0]["id"])["copies"]
    assert CODER in transcript
    for word in ("quetzalc", "xochimilco", "tenochtit", "popocatep"):
        assert world.files_holding(word) == []
    assert world.texts("search", "bystander") == ["a bystander"]
    assert "(purged)" in world.run("why").stdout


def test_purge_names_the_copies_that_remain(cold):
    cold.env["AISQUARE_RESIDENT"] = "0"
    ref = cold.remember("a regretted remark")
    event = cold.json("note", "as said: a regretted remark")["payload"]["id"]
    (cold.data / "backups").mkdir()
    backup = shutil.copy(cold.database, cold.data / "backups/old.sqlite3")
    assert cold.json("context", "purge", ref)["copies"] == [f"event {event}", str(backup)]


def test_markup_and_escapes_show_as_text(world):
    text = "[/api/users] list[str] <b> :smile: \x1b[31mred\x1b]0;title\x07"
    ref, task = world.remember(text), world.add_task(text)
    world.start(role="[bold]x")
    world.prompt(prompt=text)
    for words in (
        ["ctx", "list"],
        ["ctx", "show", ref],
        ["task", "show", task],
        ["board"],
        ["log"],
    ):
        shown = world.run(*words).stdout
        assert "[/api/users] list[str] <b> :smile: red" in shown
        assert "\x1b" not in shown and "\x07" not in shown


def test_an_agent_that_repeats_a_superseded_text_does_not_speak_as_the_user(world):
    world.remember("Use pnpm", "--supersedes", world.remember("Use npm"))
    assert world.json("remember", "Use npm", env=inside(CODER))["author_kind"] == "agent"


def test_promoting_onto_a_local_entry_keeps_it_local(world):
    world.remember("My salary", "--user", "--local")
    world.run("context", "promote", world.remember("My salary", "--local"))
    world.run("context", "promote", world.remember("My salary"))
    assert "salary" not in world.run("context", "export").stdout
