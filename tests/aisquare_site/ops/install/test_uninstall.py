import json
import shutil
import signal
import sqlite3
from contextlib import ExitStack, closing

import pytest

from aisquare_site.ops.install import processes
from tests.aisquare_site.ops.install.looking import connect_everywhere, details, files_in
from tests.serving import serving
from tests.terminal import on_terminal
from tests.world import CODER, inside, wait_until

PURGE = ("uninstall", "--purge", "--yes")


def test_every_file_is_as_it_was_and_the_data_stays(here):
    before = connect_everywhere(here)
    here.remember("Prices are cents")
    connected = files_in(here)
    planned = details(here.json("uninstall", "--purge", "--dry-run"), "planned")
    assert files_in(here) == connected != before

    done = here.json("uninstall", env={"CLAUDE_CONFIG_DIR": str(here.home / "work")})
    assert files_in(here) == before
    assert len(details(done, "done")) == len(planned) - 1
    assert here.texts("list") == ["Prices are cents"]
    assert details(here.json("uninstall"), "done") == []


@pytest.mark.sqlite
def test_an_agent_may_not_and_a_script_must_say_yes(here):
    here.run("agents", "connect", "git")
    assert here.error(*PURGE, env=inside(CODER)) == "not_allowed"
    assert here.error("uninstall", "--purge", code=2) == "usage"
    assert here.database.exists() and (here.repo / ".git/hooks/post-commit").exists()


@pytest.mark.parametrize("answer", ["n", "y"])
def test_a_terminal_is_asked(cold, answer):
    with on_terminal(cold, "uninstall", "--purge") as terminal:
        terminal.wait_for("cannot be undone")
        terminal.type(f"{answer}\n")
        assert terminal.exit_code() == (answer == "n")
    assert cold.data.exists() == (answer == "n")


@pytest.mark.sqlite
def test_a_broken_settings_file_holds_up_only_the_purge(here):
    connect_everywhere(here)
    (here.home / ".cursor/hooks.json").write_text("{aisquare")
    answer = here.json(*PURGE, code=1)
    assert "hooks.json" in details(answer, "failed")[0] and not answer["purged"]
    assert here.database.exists() and not (here.home / "work").exists()


def test_a_teams_hooks_stay_and_a_lost_home_is_not_made_again(here):
    (here.home / ".claude").mkdir()
    here.run("agents", "connect", "claude-code", "--mcp")
    here.run("agents", "connect", "claude-code", "--project")
    shutil.rmtree(here.data)
    assert "--project" in details(here.json("uninstall"), "left")[0]
    assert (here.repo / ".claude/settings.json").exists()
    assert not any(b"aisquare" in path.read_bytes() for path in here.home.glob(".claude*/*"))
    assert not here.data.exists() and not (here.home / ".claude.json").exists()


@pytest.mark.sqlite
@pytest.mark.parametrize("damage", ["corrupt", "too new"])
@pytest.mark.slow
def test_it_needs_no_usable_store(here, cold, damage):
    from django.db import connection

    here.run("agents", "connect", "git")
    connection.close()
    if damage == "corrupt":
        cold.database.write_bytes(b"junk" * 2000)
    else:
        with closing(sqlite3.connect(cold.database)) as db, db:
            db.execute("INSERT INTO django_migrations VALUES (999, 'bus', '9999_later', '2030')")
    assert cold.error("upgrade") == {"corrupt": "store_corrupt"}.get(damage, "store_too_new")
    assert cold.json(*PURGE)["purged"]
    assert not cold.data.exists() and not (cold.repo / ".git/hooks/post-commit").exists()


@pytest.mark.sqlite
@pytest.mark.parametrize("neighbour", ["context.db", "notes.txt"])
def test_a_purge_deletes_only_ours(here, neighbour):
    (here.repo / "cart.py").write_text("def total(): pass\n")
    here.run("init", "-y")
    here.run("backup", "create")
    outside = here.json("backup", "create", here.home / "kept.zip")["path"]
    real = here.data.rename(here.home / "stuff")
    (link := here.home / "link").symlink_to(real)
    theirs = [neighbour, "config.toml", "backups/photos.zip", "models/mine/x", "run/app.lock"]
    theirs += ["projects/site/cache/x", "log/app.log"]
    for name in theirs:
        (real / name).parent.mkdir(parents=True, exist_ok=True)
        (real / name).write_text('title = "mine"\n')
    (real / "jobs").symlink_to(here.repo)
    (here.repo / "wake").touch()

    here.database.parent.symlink_to(real)
    left = " ".join(details(here.json(*PURGE, env={"AISQUARE_HOME": str(link)}), "left"))
    remaining = {str(path.relative_to(real)) for path in real.rglob("*") if path.is_file()}
    assert remaining == set(theirs) and link.is_dir() and (here.repo / "wake").exists()
    assert neighbour in left and outside in left


@pytest.mark.sqlite
def test_a_purge_leaves_no_home_after_a_merge_queue(here):
    here.run("status")
    scratch_worktrees = here.data / "worktrees/shop-0123abcd"
    scratch_worktrees.mkdir(parents=True)
    assert details(here.json(*PURGE), "left") == [] and not here.data.exists()


@pytest.mark.slow
def test_no_process_remains(world):
    world.start(role="coder")
    with ExitStack() as stack:
        server = stack.enter_context(serving(world, env={"AISQUARE_WORKER": "1"}))
        children = [
            world.spawn(
                "hook", "wait", env={"CLAUDE_CODE_SESSION_ATTENDED": "1", "AISQUARE_ROLE": "coder"}
            ),
            world.spawn("serve", "--stdio"),
            world.spawn("worker"),
        ]
        for child in children:
            stack.enter_context(child)
            stack.callback(child.kill)
        children[0].stdin.write(json.dumps({"session_id": CODER}).encode())
        children[0].stdin.close()
        world.start_resident()
        wait_until(lambda: len(processes.processes()) == 6, 90)
        children[2].send_signal(signal.SIGSTOP)

        assert len(details(world.json("uninstall"), "done")) == 6
        assert processes.processes() == []
        assert [child.wait(30) for child in (server.process, *children)] == [0, 0, 0, -9]
