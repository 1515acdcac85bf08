"""One `team start` takes a plan to the target branch, with the real Claude Code and Codex."""

import json
import os
import re
import shlex
import signal
import subprocess
import threading
import time
import traceback
from http.server import ThreadingHTTPServer
from pathlib import Path

import psutil
import pytest

from tests.bus.fleet.standin import screens
from tests.clients import (
    anthropic_wire,
    claude,
    codex,
    gemini,
    gemini_wire,
    headless,
    installing,
    model,
    responses_wire,
    sandbox,
)
from tests.clients import stage as staging
from tests.clients.roles import OFFER
from tests.clients.script import bash, say
from tests.world import wait_until

pytestmark = [pytest.mark.real_client, pytest.mark.slow]

REQUEST = "/Add refunds; $(touch pwned) `id` #{pane_id};"
SECRET = "kept-in-the-environment-only"
# The resident must run inside the sandbox, where the clients' process ids mean something.
NO_RESIDENT = {"AISQUARE_RESIDENT": "0"}
CHECK = "sh check.sh"
# The fees may add up to 10.
CHECK_SCRIPT = 'sum=0; for fee in $(cat fees/*); do sum=$((sum + fee)); done; echo "fees: $sum"\n'
CHECK_SCRIPT += '[ "$sum" -le 10 ] && ! grep -q "<<<<" title.txt\n'
# For each task: what its coder does at first, and after it has been sent back.
PLAN = {
    "Charge for postage": ("echo 6 > fees/postage", "echo 3 > fees/postage"),
    "Charge for wrapping": ("echo 6 > fees/wrapping", "echo 3 > fees/wrapping"),
    "Mention refunds": ("echo Refunds > title.txt", "echo Refunds and gifts > title.txt"),
    "Mention gifts": ("echo Gifts > title.txt", "echo Refunds and gifts > title.txt"),
    "Refund the postage": ("cp fees/postage refund.txt", "cp fees/postage refund.txt"),
}
NEEDED, DEPENDANT = "Charge for postage", "Refund the postage"
WHO = re.compile(r"You are session (\S+), role (\w+)")
# Team news may come with it, and names other tasks.
CLAIMED = re.compile(rf"(\w{{8}})  (?:doing|review) +({'|'.join(PLAN)})")
HELD = re.compile(r"You hold .*\n- \[(\w{8})\] doing: (.*)")


class Team(ThreadingHTTPServer):
    """The model of every session. Each learns of work only from what its client sends."""

    def __init__(self):
        super().__init__(("127.0.0.1", model.PORT), model.Handler)
        self.policies, self.read, self.faults, self.log = {}, {}, [], []
        self.commits, self.handed_in, self.vendors = [], set(), set()
        self.victim, self.is_doomed = "", threading.Lock()
        # Reviews wait for this, so that the four independent tasks all start from one commit.
        self.all_in_review, self.needed = threading.Event(), ""

    def answer(self, path, request):
        wire = anthropic_wire if path.startswith("/v1/messages") else responses_wire
        step = model.FILLER
        if wire.is_agent_turn(path, request):
            try:
                step = self.reply(wire, request)
            except Exception:
                self.faults.append(traceback.format_exc())
        return wire.reply(path, request, step)

    def reply(self, wire, request):
        heard = wire.heard(request)
        session, role = WHO.search(heard).groups()
        if session not in self.policies:
            self.policies[session] = getattr(self, role)(
                bash if wire is anthropic_wire else codex.shell
            )
            next(self.policies[session])
        news = wire.news(request)
        step = self.policies[session].send(news)
        self.log.append(f"{role} {session} heard {news[-500:]!r}\n    and did {step}")
        return step

    def planner(self, shell):
        news, ids = (yield), {}
        assert REQUEST in news
        for title in PLAN:
            words = ["aisquare", "task", "add", title, "--role", "coder", "--check", CHECK]
            words += ["--needs", ids[NEEDED]] if title == DEPENDANT else []
            ids[title] = re.search(r"Added: (\w{8}) ", (yield shell(shlex.join(words))))[1]
        while True:
            if "finished" in (yield say("Planned.")):
                self.handed_in.add("the planner heard")

    def coder(self, shell):
        news = yield
        if held := HELD.search(news):
            yield from self.work(shell, *held.groups(), "")
        yield from self.take_offers(shell, news, self.work)

    def work(self, shell, task, title, handover):
        self.vendors.add(shell)
        if shell is bash and self.is_doomed.acquire(blocking=False):
            said = yield shell(
                'echo "$PORT $(cat .env built)" > half_done.txt; echo "pid=$CLAUDE_PID"'
            )
            self.victim = re.search(r"pid=(\d+)", said)[1]
            threading.Event().wait()
        steps = re.findall(r"`(git (?:merge|switch) [^`]+)`", handover)
        is_back = title in self.handed_in
        steps += ["git merge --no-edit main"] * is_back + [PLAN[title][is_back]]
        commit = f'git add -A && git commit -qm "{title}"; git log -1 --format="made %H"'
        said = yield shell("; ".join([*steps, commit]))
        self.commits.append(re.search(r"made (\w{40})", said)[1])
        yield shell(f'aisquare task review {task} --note "Run the check"')
        if title == NEEDED:
            self.needed = task
        self.handed_in.add(title)
        if self.handed_in >= PLAN.keys() - {DEPENDANT}:
            self.all_in_review.set()

    def runner(self, shell):
        yield
        self.all_in_review.wait()
        # This one is merged first, so it is never sent back after its dependant has begun.
        handover = yield shell(f"aisquare task claim {self.needed}")
        yield from self.verify(shell, self.needed, NEEDED, handover)
        yield from self.take_offers(shell, "", self.verify)

    def verify(self, shell, task, title, handover):
        fees = int(re.search(r"fees: (\d+)", (yield shell(CHECK)))[1])
        assert fees <= 10, f"{title} should pass alone"
        yield shell(f"aisquare task done {task}")

    def take_offers(self, shell, news, work):
        while True:
            if offers := OFFER.findall(news):
                handover = yield shell(offers[-1])
                if claimed := CLAIMED.search(handover):
                    yield from work(shell, *claimed.groups(), handover)
            news = yield say("Nothing more for now.")


def play(world):
    team = Team()
    threading.Thread(target=team.serve_forever, daemon=True).start()

    def wait_for(condition):
        wait_until(lambda: team.faults or condition(), seconds=400, every=0.5)
        assert not team.faults, "\n".join(team.faults)

    def is_silent_for(seconds):
        turns = len(team.log)
        time.sleep(seconds)
        return len(team.log) == turns

    flags = [
        "--coders",
        "2",
        "--agent",
        "coder-2=codex",
        "--check",
        CHECK,
        "--setup",
        "echo ok > built",
    ]
    world.run("team", "start", REQUEST, *flags)
    try:
        wait_for(lambda: team.victim)
        os.kill(int(team.victim), signal.SIGKILL)
        assert not any(SECRET in str(one.info) for one in psutil.process_iter(["cmdline"]))
        wait_for(lambda: "the planner heard" in team.handed_in)
        wait_until(lambda: is_silent_for(3), seconds=60)
        assert is_silent_for(5), "An idle team called its model."
        assert len(team.vendors) == 2
    except Exception:
        print("\n".join(team.log), screens(world), world.run("team", "status").stdout, sep="\n")
        raise
    return team.commits, world.json("team", "status")["team"], world.json("team", "stop")


def as_its_user_has_set_it_up(world, approves=True):
    """Both clients trust the repository and may run commands, and Codex's hooks are approved."""
    claude.require_claude()
    folders = [claude.find_claude().parent, Path(codex.find_codex()).parent, world.env["PATH"]]
    world.env["PATH"] = os.pathsep.join(map(str, folders))
    extra = {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "false", "SHOP_KEY": SECRET, **codex.ENV}
    world.env |= claude.environment(world.home, headless.environment(world, extra))
    world.git("config", "--global", "user.name", "Test")
    world.git("config", "--global", "user.email", "test@example.com")
    for name, folder in (("claude-code", "~/.claude"), ("codex", "~/.codex")):
        world.run("agents", "connect", name, "--config-dir", folder, "--allow", env=NO_RESIDENT)
    file = world.home / ".claude/settings.json"
    permissions = {"allow": ["Bash"], "defaultMode": "default"}
    file.write_text(json.dumps(json.loads(file.read_text()) | {"permissions": permissions}))
    staging.answer_dialogs(world, world.env["ANTHROPIC_API_KEY"])
    codex.trust(world)
    if approves:
        codex.approve_hooks(world)
    else:
        state = world.home / ".claude.json"
        state.write_text(json.dumps(json.loads(state.read_text()) | {"projects": {}}))


def test_one_command_takes_a_plan_of_five_tasks_to_the_target(cold):
    world, repo = cold, cold.repo
    as_its_user_has_set_it_up(world)
    (repo / "fees").mkdir()
    files = {"check.sh": CHECK_SCRIPT, "fees/base": "0\n", "title.txt": "Shop\n", ".env": "local\n"}
    files |= {".gitignore": ".env\nbuilt\n", ".worktreeinclude": ".env\n"}
    for name, content in files.items():
        (repo / name).write_text(content)
    world.git("add", "-A")
    world.git("commit", "-qm", "Open the shop")
    start = world.git("rev-parse", "HEAD").strip()

    commits, team, stopped = sandbox.call(play, world, timeout=900)

    world.env |= NO_RESIDENT
    assert [task["status"] for task in world.json("task", "list", "--status", "done")] == [
        "done"
    ] * 5
    assert (repo / "title.txt").read_text() == "Refunds and gifts\n"
    assert sorted(file.read_text() for file in (repo / "fees").iterdir()) == ["0\n", "3\n", "6\n"]
    assert (repo / "refund.txt").read_text() == (repo / "fees/postage").read_text() == "6\n"
    coder = team["agents"][1]
    assert (repo / "half_done.txt").read_text().split() == [str(coder["port"]), "local", "ok"]
    assert [agent["restarts"] for agent in team["agents"]] == [0, 1, 0, 0] and team["tokens"]

    assert len(commits) >= 7 and set(commits) <= set(world.git("rev-list", "main").split())
    tips = world.git("reflog", "--format=%H", "main").split()
    assert tips.index(start) >= 5
    for tip in tips[: tips.index(start)]:
        world.git("merge-base", "--is-ancestor", tip, "main")
        copy = world.home / tip
        world.git("worktree", "add", "--detach", copy, tip)
        subprocess.run(CHECK, shell=True, cwd=copy, check=True, capture_output=True)

    assert len(stopped["removed"]) == 3 and not stopped["kept"]
    assert world.git("branch", "--format=%(refname:short)") == "main\n"
    assert world.git("status", "--porcelain") == ""
    assert [prompt["text"] for prompt in world.json("log")] == [
        f"Plan this for the team:\n\n{REQUEST}"
    ]
    assert not world.files_holding(SECRET) and not (world.data / "log/hooks.log").exists()


def wait_at_dialogs(world):
    scripted = model.ScriptedModel(gemini_wire, [say("Hello."), say("Read.")])
    threading.Thread(target=scripted.serve_forever, daemon=True).start()

    def troubles():
        agents = world.json("team", "status")["team"]["agents"]
        return [agent["trouble"] or "" for agent in agents[1:]]

    def is_planner_idle():
        live = [one for one in world.json("board")["sessions"] if not one["ended_at"]]
        return ("planner", "waiting") in [(one["role"], one["state"]) for one in live]

    mix = ["--agent=planner=gemini", "--agent=coder=codex,gemini"]
    world.run("team", "start", "Add refunds", *mix)
    try:
        wait_until(lambda: all("your answer" in one for one in troubles()), 200, every=2)
        wait_until(lambda: world.json("log"), 200, every=2)
        wait_until(lambda: scripted.turns and is_planner_idle(), 200, every=2)
        world.run("note", "Also for gifts", "--to", "planner")
        wait_until(lambda: not scripted.steps, 200)
    except AssertionError:
        print(troubles(), screens(world))
        raise
    found = troubles()
    world.run("team", "stop")
    return found, [gemini_wire.heard(turn) for turn in scripted.turns]


def test_each_clients_dialog_waits_for_a_person_and_gemini_is_woken(cold):
    world = cold
    installing.require("Gemini CLI")
    as_its_user_has_set_it_up(world, approves=False)
    program = installing.find("@google/gemini-cli", "gemini")
    world.env |= gemini.ENV | {"PATH": f"{program.parent}{os.pathsep}{world.env['PATH']}"}
    del world.env["GEMINI_CLI_TRUST_WORKSPACE"]
    (folder := world.home / ".gemini").mkdir()
    settings = {"security": {"auth": {"selectedType": "gemini-api-key"}}}
    (folder / "settings.json").write_text(json.dumps(settings))
    (folder / "trustedFolders.json").write_text(json.dumps({str(world.repo): "TRUST_FOLDER"}))
    world.run("agents", "connect", "gemini", env=NO_RESIDENT)

    troubles, (first, second) = sandbox.call(wait_at_dialogs, world, timeout=900)

    for trouble, question in zip(troubles, ("ooks", "Do you trust", "your answer"), strict=True):
        assert question in trouble
    assert "Add refunds" in first and "role planner" in first
    assert "Hello." in second and "Also for gifts" in second
    assert "trusted_hash" not in (world.home / ".codex/config.toml").read_text()


def work_in_the_sandbox(world):
    commit = codex.shell("git add -A", sandbox_permissions="require_escalated", justification="Ok?")
    script = [
        say("Ready."),
        codex.mcp("task_next", claim=True),
        codex.patch("*** Add File: a", "+a"),
    ]
    scripted = model.ScriptedModel(responses_wire, [*script, commit])
    threading.Thread(target=scripted.serve_forever, daemon=True).start()
    world.run("team", "start", "--coders=1", "--agent=coder=codex")
    try:
        wait_until(
            lambda: (
                world.json("team", "status")["team"]["agents"][1]["needs_you"]
                and not scripted.steps
            ),
            200,
            every=2,
        )
    except AssertionError:
        print(screens(world))
        raise
    return screens(world), world.json("team", "stop")["kept"]


def test_codex_in_its_sandbox_gets_a_branch_and_asks_before_it_commits(cold):
    world = cold
    as_its_user_has_set_it_up(world)
    config = world.home / ".codex/config.toml"
    sandboxed = 'sandbox_mode = "workspace-write"\nsandbox_workspace_write.exclude_slash_tmp = true'
    settings = config.read_text().replace('sandbox_mode = "danger-full-access"', sandboxed)
    # Codex gives an optional server a second to start, and a scripted model takes no longer.
    server = "[mcp_servers.aisquare]\n"
    config.write_text(settings.replace(server, f"{server}required = true\n"))
    task = world.json("task", "add", "Wire auth", "--role=coder", env=NO_RESIDENT)["id"]

    shown, [kept] = sandbox.call(work_in_the_sandbox, world, timeout=600)

    assert "Would you like to run the following command?" in shown
    status = world.git("status", "--short", "--branch", cwd=kept["folder"])
    assert status == f"## aisquare-task-{task[-8:]}\n?? a\n"
