"""The post-commit hook, under the real git."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from django.utils import timezone

from aisquare_site.agents.adapters.config import commandlines
from bus import context
from bus.traces import commits
from memory.models import Entry
from tests.aisquare_site.agents.adapters.inprocess import run
from tests.aisquare_site.agents.recall.asking import Memory
from tests.world import CODER, inside, wait_until

PYTHON = f"#!{sys.executable} -S\nimport os, sys\n"
# Each notes the name that it knows itself by, in a way that needs its folder too.
OWN_HOOKS = {
    "sh": '#!/bin/sh -e\necho "${0##*/}" > "$(dirname "$0")/../../ran"\nexit 3\n',
    "bash": '#!/usr/bin/env bash\nset -euo pipefail\nbasename "$0" > ran; exec sh -c "exit 3"',
    "no first line": "echo post-commit > ran\nexit 3\n",
    "python": PYTHON + "print('post-commit', file=open('ran', 'w'))\nsys.exit(3)\n",
    "python by name": PYTHON
    + "print(os.path.basename(sys.argv[0]), file=open('ran', 'w'))\nsys.exit(3)\n",
}


@pytest.fixture
def shop(store):
    return Memory(store)


@pytest.fixture
def calls(store, monkeypatch):
    """A program in our place that keeps what it is sent, as starting ours takes a second."""
    program, folder = store.home / "Test User's (é)/aisquare", store.home / "calls"
    folder.mkdir()
    write(program, '#!/bin/sh\ncat > "$HOME/$$" && mv "$HOME/$$" "$HOME/calls"; echo noise; exit 9')
    monkeypatch.setattr(commandlines, "installed", lambda: [str(program)])
    store.env["PATH"] = f"{program.parent}:{store.env['PATH']}"
    return lambda: [file.read_bytes() for file in wait_until(lambda: list(folder.iterdir()))]


def write(path, text, mode=0o750):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


def picture(folder):
    return {
        path: (path.lstat().st_mode, os.readlink(path) if path.is_symlink() else path.read_bytes())
        for path in folder.rglob("*")
        if path.is_symlink() or not path.is_dir()
    }


def commit(world, subject="Work", cwd=None):
    world.git("commit", "-q", "--allow-empty", "-m", subject, cwd=cwd)
    return world.git("rev-parse", "HEAD", cwd=cwd).strip()


def recorded():
    return list(Entry.objects.filter(action="commit").order_by("pk"))


def test_a_commit_in_a_worktree_is_recorded_and_linked_to_the_task(store, shop):
    shop.run("agents", "connect", "git")
    shop.hook("session-start", env={"AISQUARE_ROLE": "coder"})
    task = shop.json("task", "add", "Wire auth")["id"]
    shop.run("task", "claim", task, "--as", CODER)
    tree = store.home / "tree"
    store.git("worktree", "add", "-q", tree)
    names = ["a b.py", "src/naïve.py"]
    for name in names:
        write(tree / name, "pass\n")
    store.git("add", "-A", cwd=tree)
    store.env |= inside(CODER) | {"AISQUARE_RESIDENT": "0"}
    made = commit(store, 'Read "quoted" $names\n\nAnd a body', cwd=tree)

    [entry] = wait_until(recorded)
    assert entry.text == f'{made[:12]} Read "quoted" $names'
    assert (entry.kind, entry.files, entry.session_id) == ("activity", names, CODER)
    assert entry.text in shop.run("task", "show", task)
    assert [c["commit"] for c in shop.json("task", "show", task)["commits"]] == [made[:12]]
    assert shop.json("agents", "status", "git")[0]["last_fired_at"]


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize("kind", OWN_HOOKS)
def test_a_hook_that_was_there_runs_as_before_and_comes_back(store, shop, calls, kind, linked):
    hook = store.repo / ".git/hooks/post-commit"
    if linked:
        write(store.repo / ".git/scripts/every-hook", OWN_HOOKS[kind])
        hook.symlink_to("../scripts/every-hook")
    else:
        write(hook, OWN_HOOKS[kind])
    before = picture(store.repo)
    assert shop.json("agents", "connect", "git", "--dry-run")["diff"]
    assert picture(store.repo) == before
    assert shop.json("agents", "connect", "git")["changed"]
    assert shop.json("agents", "connect", "git")["changed"] == []

    command = ["git", "hook", "run", "post-commit"]
    done = subprocess.run(command, cwd=store.repo, env=store.env, capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (3, b"", b"")
    assert (store.repo / "ran").read_text() == "post-commit\n"
    assert b"Start shop" in calls()[0]
    (store.repo / "ran").unlink()
    shop.run("agents", "disconnect", "git")
    assert picture(store.repo) == before
    assert not list(store.repo.glob(".git/hooks.*"))


@pytest.mark.parametrize(("mode", "runs"), [(0o644, False), (0o555, True)])
def test_a_hook_keeps_its_mode_and_one_that_is_off_stays_off(store, shop, calls, mode, runs):
    hooks = write(store.repo / ".git/hooks/post-commit", OWN_HOOKS["sh"], mode).parent
    before = picture(hooks)
    shop.run("agents", "connect", "git")
    made = commit(store)
    assert calls()[0].startswith(made.encode())
    assert (store.repo / "ran").exists() == runs
    shop.run("agents", "disconnect", "git")
    assert picture(hooks) == before


def test_what_the_user_adds_to_our_hook_stays(store, shop):
    hook = store.repo / ".git/hooks/post-commit"
    shop.run("agents", "connect", "git")
    hook.write_text(hook.read_text() + "make tags\n")
    shop.run("agents", "disconnect", "git")
    assert hook.read_text().endswith("make tags\n")
    assert "diff-tree" not in hook.read_text()


def test_an_earlier_hook_is_never_written_over(store, shop):
    hook = write(store.repo / ".git/hooks/post-commit", OWN_HOOKS["python"])
    shop.run("agents", "connect", "git")
    write(hook, PYTHON)
    before = picture(hook.parent)
    assert "in the way" in shop.json("agents", "connect", "git", code=1)["message"]
    shop.run("agents", "disconnect", "git")
    assert "post-commit.before-aisquare" in shop.stderr
    assert picture(hook.parent) == before


@pytest.mark.parametrize("named", [".githooks", "~/every repository"])
def test_the_hooks_path_is_honoured(store, shop, calls, monkeypatch, named):
    store.git("config", "core.hooksPath", named)
    (store.repo / "src").mkdir()
    monkeypatch.chdir(store.repo / "src")
    folder = store.repo / Path(named).expanduser()
    shop.run("agents", "connect", "git")
    assert (str(store.home) in (folder / "post-commit").read_text()) == (named != ".githooks")
    made = commit(store)
    assert calls()[0].startswith(made.encode())
    shop.run("agents", "disconnect", "--all")
    assert not folder.exists()


def test_under_husky_the_line_goes_where_an_install_does_not_erase_it(store, shop, calls):
    husky = store.repo / ".husky"
    write(husky / "_/h", 'sh -e "$(dirname "$0")/../$(basename "$0")" "$@"\n', 0o644)
    write(husky / "_/post-commit", '#!/usr/bin/env sh\n. "$(dirname "$0")/h"\n')
    write(husky / "post-commit", "touch ran\n", 0o644)
    shop.run("agents", "connect", "git")
    store.git("config", "core.hooksPath", ".husky/_")
    assert "core.hooksPath now names" in shop.run("agents", "status", "git")
    before, generated = picture(husky), picture(husky / "_")
    shop.run("agents", "connect", "git")
    commit(store)
    assert (len(calls()), (store.repo / "ran").exists()) == (1, True)
    assert picture(husky / "_") == generated
    shop.run("agents", "disconnect", "git")
    assert picture(husky) == before


def test_a_commit_waits_for_nothing_and_needs_nothing(store, shop, calls):
    shop.run("agents", "connect", "git")
    program, gate = Path(commandlines.installed()[0]), store.home / "gate"
    os.mkfifo(gate)
    write(program, '#!/bin/sh\ncat "$HOME/gate"\n')
    commit(store)
    gate.write_text("It is still running.")
    program.unlink()
    commit(store)
    assert "which is gone" in shop.run("agents", "status", "git")


def test_a_rebase_records_nothing_again(store, shop, calls):
    write(store.repo / "a", "a")
    store.git("add", "a")
    commit(store)
    shop.run("agents", "connect", "git")
    store.git("rebase", "-q", "--force-rebase", "HEAD~")
    made = commit(store, "After")
    assert [call[: len(made)] for call in calls()] == [made.encode()]


def test_it_is_connected_only_by_name_and_in_a_repository(store, shop, monkeypatch):
    (store.home / ".cursor").mkdir()
    for flags in ([], ["--project"]):
        assert "git" not in [a["name"] for a in shop.json("agents", "connect", "--all", *flags)]
    assert not (store.repo / ".git/hooks/post-commit").exists()
    store.git("config", "core.hooksPath", os.devnull)
    assert "Hooks are off" in shop.json("agents", "connect", "git", code=1)["message"]
    monkeypatch.chdir(store.home)
    assert shop.json("agents", "connect", "git", code=1)["error"] == "not_a_project"


def test_a_commit_told_late_or_twice_goes_once_to_the_task_then_in_hand(shop):
    shop.hook("session-start", env={"AISQUARE_ROLE": "coder"})
    first, second = (shop.json("task", "add", title)["id"] for title in ("Auth", "Docs"))
    shop.run("task", "claim", first, "--as", CODER)
    made_at = timezone.now()
    shop.run("task", "review", first, "--as", CODER)
    shop.run("task", "claim", second, "--as", CODER)
    for _ in range(2):
        commits.record(context.for_command(CODER), "a" * 40, "Auth", [], made_at)
    commits.record(context.for_command(CODER), "b" * 40, "Docs", [], timezone.now())
    commits.record(context.for_command(), "c" * 40, "", [], made_at - timedelta(hours=1))
    assert [entry.task_uid for entry in recorded()] == [first, second, ""]


def test_a_subject_is_redacted_and_other_input_is_ignored(store):
    secret = "ghp_" + "a1B2" * 9
    for sent in (b"", b"{}", b"d" * 40 + f"\0Use {secret}\0\n".encode() + b"caf\xe9.py\0"):
        run(store, "hook", "post-commit", "--agent=git", stdin=sent)
    [entry] = recorded()
    assert entry.files == ["caf\ufffd.py"]
    assert not store.files_holding(secret)
