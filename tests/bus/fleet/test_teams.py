"""`team start` and `team stop` as a person runs them, with a real tmux and stand-in clients."""

import os
import signal
from pathlib import Path

import psutil
import pytest

from tests.bus.fleet import standin
from tests.bus.fleet.standin import run_of, runs
from tests.terminal import on_terminal
from tests.world import inside, wait_until

pytestmark = pytest.mark.slow

REQUEST = "--help $(touch pwned) `id` #(touch pwned) 'a' \"b\" \\ é\n" + "word " * 3_500 + "end;"
SECRET = "kept-in-the-environment-only"


@pytest.fixture
def shop(world):
    standin.install(world, "claude-code", "codex")
    yield world
    print(standin.screens(world))
    world.run("team", "stop", code=None)


def agents(world):
    return {agent["name"]: agent for agent in world.json("team", "status")["team"]["agents"]}


def calls(world):
    sessions = world.json("board")["sessions"]
    return {one["label"]: one["focus"] for one in sessions if one["state"] == "attention"}


def until(condition):
    return wait_until(condition, seconds=90, every=0.3)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def pid_of(world, window):
    return int(standin.tmux(world, "display", "-p", "-t", f":{window}", "#{pane_pid}"))


def test_a_team_starts_outlives_its_processes_and_stops(shop):
    (shop.repo / ".gitignore").write_text(".env\nbuilt\n")
    (shop.repo / ".worktreeinclude").write_text(".env\n")
    (shop.repo / ".env").write_text("local")
    shop.git("add", "-A")
    shop.git("commit", "-qm", "Ignore")
    flags = ["--agent", "coder=claude,codex", "--check", "true;", "--setup", "echo $PORT >> built;"]
    starts = [shop.spawn("team", "start", *flags, "--", REQUEST, env={"KEY": SECRET}) for _ in "ab"]
    assert [(start.communicate(), start.returncode)[1] for start in starts] == [0, 0]

    planner, one, two, runner = (run_of(shop, name) for name in agents(shop))
    assert planner["words"] == ["--", f"Plan this for the team:\n\n{REQUEST}"]
    assert (planner["cwd"], one["words"], two["words"][0]) == (str(shop.repo), [], "--no-daemon")
    assert len({run["env"]["PORT"] for run in (one, two, runner)}) == 3
    for run in (one, two, runner):
        folder = Path(run["cwd"])
        assert not folder.is_relative_to(shop.repo) and (folder / ".env").read_text() == "local"
        assert (folder / "built").read_text() == run["env"]["PORT"] + "\n"
        assert run["env"]["KEY"] == SECRET and "TMUX" not in run["env"]
        assert f"port {run['env']['PORT']}" in run["briefing"]
    assert not shop.files_holding(SECRET) and not list(shop.home.rglob("pwned"))
    assert not any(SECRET in str(one.info) for one in psutil.process_iter(["cmdline"]))
    assert shop.error("team", "start", "Another request") == "invalid_state"
    assert shop.error("team", "supervise") == "invalid_state"
    assert shop.error("team", "stop", env={"AISQUARE_FLEET_AGENT": "agt_1"}) == "not_allowed"

    task = shop.add_task("Wire auth")
    claim = shop.run("task", "claim", task, env=inside(one["session"]), cwd=one["cwd"])
    assert "aisquare-task-" in claim.stdout
    Path(one["cwd"], "auth.py").write_text("half")
    supervisor, queue = pid_of(shop, "supervisor"), pid_of(shop, "merge")
    shop.remember("Posts are Markdown", cwd=shop.new_repo("blog"))
    shop.run("project", "switch", "blog")
    for pid in (supervisor, queue, one["pid"]):
        os.kill(pid, signal.SIGKILL)
    assert shop.json("task", "show", task, env=inside(two["session"]))["status"] == "doing"
    heir = run_of(shop, "coder-1", 2)
    shop.run("project", "switch", "shop")
    assert "Carry on" in heir["words"][-1] and "doing: Wire auth" in heir["briefing"]
    assert shop.json("task", "show", task)["claimed_by"] == heir["session"]
    assert is_gone(one["helper"]) and not is_gone(two["helper"])
    assert [len(runs(shop, name)) for name in agents(shop)] == [1, 2, 1, 1]
    until(lambda: pid_of(shop, "merge") != queue)

    standin.tmux(shop, "kill-window", "-t", ":supervisor")
    until(lambda: "`aisquare team start`" in shop.run("doctor", code=None).stdout)
    shop.run("team", "start")
    until(lambda: shop.json("team", "status")["team"]["supervised"])

    pids = [pid_of(shop, "supervisor"), pid_of(shop, "merge"), heir["pid"], heir["helper"]]
    stopped = shop.json("team", "stop")
    assert stopped["removed"] == [two["cwd"], runner["cwd"]]
    reason = "it has uncommitted changes in auth.py"
    assert stopped["kept"] == [{"folder": one["cwd"], "reason": reason}]
    assert all(map(is_gone, pids)) and all(
        one["ended_at"] for one in shop.json("board")["sessions"]
    )
    assert shop.json("task", "show", task)["status"] == "todo"

    assert "coder-1 gets its earlier worktree" in shop.run("team", "start", "--coders=1").stderr
    last = run_of(shop, "coder-1", 3)
    assert "doing: Wire auth" in last["briefing"] and "Carry on" in last["words"][-1]
    said = shop.run("uninstall", "--purge", "--yes").stdout
    assert "Stopped the team" in said and f"{one['cwd']} stays" in said and is_gone(last["pid"])
    assert Path(one["cwd"], "auth.py").read_text() == "half"
    assert os.listdir(shop.data) == ["worktrees"] and not os.path.exists(runner["cwd"])


def test_a_dialog_and_a_failed_setup_wait_for_a_person(shop):
    (shop.home / "planner.dialog").touch()
    shop.run("team", "start", "Add refunds", "--coders=1", "--setup", "echo No compiler; exit 3")
    shown = until(lambda: len(found := calls(shop)) == 3 and found)
    assert "Trust this folder?" in shown["planner"]
    assert "exited with 3" in shown["coder-1"] and "No compiler" in shown["coder-1"]
    assert "NEEDS YOU" in shop.run("team", "status").stdout
    assert not any(runs(shop, name) for name in agents(shop))
    assert shop.json("team", "attach")["window"] == "planner"

    with on_terminal(shop, "team", "attach") as terminal:
        until(lambda: "Trust this folder?" in terminal.output)
        terminal.type("mine\r")
        assert run_of(shop, "planner")["answer"] == "mine"
    shop.run("team", "start", "--setup", "true")
    run_of(shop, "coder-1")
    until(lambda: not calls(shop))

    standin.tmux(shop, "send-keys", "-t", ":coder-1", "Enter")
    until(lambda: agents(shop)["coder-1"]["state"] == "exited")
    assert len(runs(shop, "coder-1")) == 1
