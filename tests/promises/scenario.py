"""One use of every command that prints JSON, and a row in every table. It feeds both records."""

import shutil
from collections import defaultdict
from functools import partial

from django.db import connection

from tests.inprocess import InProcess
from tests.memory.transcripts import writing
from tests.promises import teamwork, tinymodel
from tests.world import CODER, OTHER_CODER, PLANNER, RUNNER, World, inside

REMOTE = {"AISQUARE_SESSION": "mcp:desktop"}
NOT_PLAYED = {
    "demo": "It tells a story.",
    "hook": "It speaks each agent's own format.",
    "manage": "Its commands are Django's.",
    "team supervise": "It runs until its team is stopped.",
}


class Scenario:
    def __init__(self, world):
        """This process's Django must be on the world's store."""
        self.answers = defaultdict(list)
        self.homes = host, member = InProcess(world), World(world.home / "ana")
        host.env["AISQUARE_RESIDENT"] = member.env["AISQUARE_RESIDENT"] = "0"

    def run(self, world, name, *args, **options):
        self.answers[name].append(world.json(*name.split(), *args, **options))
        return self.answers[name][-1]

    def play(self):
        host, member = self.homes
        for part in (_memory, _rules, _skills, _wiki, _fleet, _bus, _merges, _the_rest, _traces):
            part(host, partial(self.run, host))
        teamwork.play(host, member, self.run)

    def finish(self):
        """What takes rows away again, once the homes have been stored."""
        host, member = self.homes
        teamwork.finish(host, member, self.run)
        self.run(host, "brain disable")
        self.run(host, "upgrade")
        self.run(host, "agents disconnect", "claude-code")
        connection.close()
        for world in self.homes:
            self.run(world, "uninstall", "--purge", "--yes")


def _memory(world, run):
    (world.repo / "Makefile").touch()
    (world.home / ".claude").mkdir()
    (world.home / ".claude/CLAUDE.md").write_text("# Style\n- Short commits\n")
    run("init", "--no-onboard")
    run("project onboard")
    (world.repo / "cart.py").write_text("def total(): pass\n")
    run("snapshot map")
    run("snapshot find", "total")
    run("snapshot show", "cart.py")
    run("project join", "shop")
    run("project split", cwd=world.new_repo("blog"))
    run("project link", "../api")
    run("project switch", "shop")
    run("agents connect", "claude-code")
    run("config set", "briefing.budget", "5000")
    run("config get", "briefing.budget")
    run("config redaction", "standard")
    old = run("remember", "Prices are floats", "--tag", "money")["id"]
    run(
        "context add",
        "Prices are cents\n日本語 too",
        "--supersedes",
        old,
        "--pin",
        "--file",
        "a.py",
    )
    ref = world.remember("Prefer pytest", "--local")
    run("context edit", ref, "--title", "Tests")
    for verb in ("promote", "remove", "restore", "verify", "show", "history"):
        run(f"context {verb}", ref)
    run("context purge", world.remember("A mistake"))
    world.run("context", "remove", world.remember("Removed"))
    run("context export", world.home / "out.md")
    run("context import", world.home / "out.md")
    run("import", world.home / "out.md")
    run("export", "--out", world.home / "exported", "--targets", "agents,store")


def _rules(world, run):
    rule = run("rule add", "Use pnpm", "--category", "tooling", "--on-command", "npm *")["id"]
    run("rule edit", rule, "--block")
    run("rule feedback", rule, "--helpful", "--reason", "It kept the lockfile")
    run("outcome", "success", rule, "--summary", "Installed", env=inside(RUNNER))
    run("advise", "install with pnpm")
    run("quickstart")
    run("rule list")
    run("rule show", rule)
    run("policy list")
    for verb in ("enable", "status", "disable"):
        run(f"enforce {verb}")
    rival = world.remember("Use yarn, not pnpm", "--kind", "decision")
    run("rule conflicts")
    run("rule resolve", rival, "skip")
    run("rule remove", run("rule add", "Indent with tabs")["id"])


def _skills(world, run):
    run("skills")
    run("skills list")
    run("skills get", "aisquare")
    run("skill init")
    run("skill export", "flaky-tests", world.home)
    run("skill add", world.home / "flaky-tests")
    run("skill list")
    run("skill show", "flaky-tests")
    run("skill remove", "flaky-tests")
    run("skill add", world.home / "flaky-tests")


def _wiki(world, run):
    table = (
        "# Rates\n\n| Zone | Cents |\n| - | - |\n| Home | 490 |\n\nSee [[Call]] and [[Cards]].\n"
    )
    run("wiki new", "Shipping", "--type", "entity", "--body", table)
    (world.repo.parent / "call.md").write_text("Two retries.\n")
    run("wiki ingest", "../call.md", "--title", "Call")
    run("wiki edit", "Shipping", "--add-tag", "shop")
    run("wiki replace", "Shipping", "--find", "490", "--replace", "500")
    run("wiki patch-section", "Shipping", "--section", "Rates", "--append", "--body", "Net.")
    run("wiki table", "get", "Shipping")
    run("wiki set-prop", "Shipping", "status=active")
    run("wiki query", "status=active")
    run("wiki list-properties")
    run("wiki log")
    run("wiki rename", "Shipping", "Post")
    for verb in ("link", "path", "unlink"):
        run(f"wiki {verb}", "Post", "Call")
    for verb in ("verify", "show", "get", "related", "search"):
        run(f"wiki {verb}", "Post")
    run("wiki backlinks", "Call")
    for verb in ("list", "index", "graph", "lint"):
        run(f"wiki {verb}")
    for verb in ("export", "import"):
        run(f"wiki {verb}", "../vault")
    run("wiki remove", "Call")


def _bus(world, run):
    run("context summary")
    for verb in ("pause", "status", "resume", "stop", "start"):
        run(f"capture {verb}", "--project")

    run("team off")
    run("team on")
    world.start_team()
    agent = {"env": inside(CODER)}
    run("context approve", world.remember("Never push to main", "--kind", "rule", **agent))
    world.run("team", "focus", "browsing", env=REMOTE)
    world.remember("Always rebase", "--kind", "rule", **agent)
    task = run("task add", "Wire auth", "--detail", "JWT", "--key", "auth", "--as", PLANNER)["id"]
    later = world.add_task("Ship it", "--needs", task)
    run("task edit", later, "--priority", "2")
    run("task block", task, "--reason", "No key", **agent)
    run("task claim", task, **agent)
    run("task release", task, **agent)
    run("task next", "--claim", **agent)
    run("task review", task, "--note", "Run the tests", **agent)
    run("task reopen", task, "--reason", "They fail", "--as", RUNNER)
    run("task done", world.add_task("Tidy up"))
    run("task drop", world.add_task("Rewrite it"))
    run("task show", task)
    run("note", "JWT it is", "--kind", "decision", "--to", "coder", "--task", task)
    run("task approve", world.json("task", "add", "From afar", env=REMOTE)["id"])
    run("team show", world.json("team", "log")[-1]["payload"]["id"])
    run("team trust", "mcp:desktop")
    run("team focus", "auth", **agent)
    run("team role", "coder", **agent)
    world.prompt(prompt="Carry on")
    world.hook("notification", message="May I?")
    world.hook("session-end", RUNNER)


def _merges(world, run):
    task, work = world.add_task("Add refunds"), world.home / "refunds"
    world.git("worktree", "add", "-q", work)
    world.run("task", "claim", task, cwd=work)
    (work / "refunds.txt").write_text("In cents\n")
    world.git("add", "-A", cwd=work)
    world.git("commit", "-qm", "Add refunds", cwd=work)
    world.run("task", "done", task, cwd=work)
    run("team approve", task)
    run("team merge", "--check", "true", "--review")
    world.git("worktree", "remove", work)


def _fleet(world, run):
    program = world.home / "clients" / "claude"
    program.parent.mkdir()
    program.symlink_to(shutil.which("true"))
    env = {"PATH": f"{program.parent}:{world.env['PATH']}"}
    run("team start", "Add refunds", "--coders", "1", "--max-tokens", "2m", env=env)
    for name in ("team status", "team attach", "team stop"):
        run(name)


def _the_rest(world, run):
    run("team distill")
    run("worker", "--drain")
    run("recall", "JWT")
    run("brain status")
    run("serve", "--show-token")
    past = writing.claude_code(world.home, str(world.repo), "past", writing.STORY)
    run("learn ingest")
    for name in ("status", "gaps", "sample"):
        run(f"learn {name}")
    run("learn read", past)
    run("learn done", past)
    run("context handoff", "past")
    run("connectors add", "git")
    for verb in ("sync", "list", "status"):
        run(f"connectors {verb}")
    run("connectors remove", "git")
    backup = run("backup create")["path"]
    run("backup list")
    run("backup restore", backup)
    run("inject")
    run("context review")
    run("context search", "cents")
    for name in (
        *("context list", "context preview", "log", "why", "project info", "project list"),
        *("task list", "team log", "team status", "board", "config list", "status", "doctor"),
        *("agents list", "agents scan", "agents status", "resident status", "resident stop"),
    ):
        run(name)
    run("completion", "bash")


def _traces(world, run):
    """Rows that only hooks, jobs and rarer flags make."""
    agent = {"env": inside(OTHER_CODER)}
    world.remember("print(total())", "--kind", "snippet")
    world.remember("Totals round down", "--kind", "history", **agent)
    run("skill show", "flaky-tests", **agent)
    run("connectors add", "git")
    run("connectors sync")

    world.run("task", "block", world.add_task("Buy a domain"), "--reason", "No card")
    held = world.add_task("Write the docs")
    world.run("task", "claim", held, env={"AISQUARE_TEAM_LEASE_MIN": "50000000"})
    world.hook("stop", OTHER_CODER)
    checked = world.add_task("Round totals", "--check", "make test")
    world.run("task", "claim", checked, **agent)
    rule = run("rule add", "Keep money in integers")["id"]
    edit = {"file_path": str(world.repo / "cart.py"), "new_string": f"# [aisquare: helpful {rule}]"}
    world.hook("post-tool-use", OTHER_CODER, tool_name="Edit", tool_input=edit)
    world.hook("post-tool-use", OTHER_CODER, tool_name="Bash", tool_input={"command": "make test"})
    world.run("task", "review", checked, "--note", "Run make test", **agent)

    run("capture pause")
    world.prompt(OTHER_CODER, "Off the record")
    run("capture resume")
    run("brain enable", tinymodel.write(world.home / "model"))
    run("worker", "--drain")
    transcript = writing.claude_code(world.home, str(world.repo), OTHER_CODER, writing.STORY)
    answer = '{"type": "assistant", "message": {"id": "msg_1", "usage": {"output_tokens": 7}}}\n'
    (counted := world.home / "counted.jsonl").write_text(answer)
    world.hook("session-start", OTHER_CODER, source="resume", transcript_path=str(counted))
    world.run("task", "show", checked)
    world.hook("session-end", OTHER_CODER, transcript_path=str(transcript))
