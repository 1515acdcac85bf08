"""What keeps hooks fast, counted rather than timed."""

import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from aisquare_site import hookstart
from aisquare_site.cli import dispatch
from aisquare_site.cli.resident import client
from memory.access.actors import Actor
from memory.core import caller
from memory.entries import imports
from memory.exchange.records import Record
from memory.projects import places
from tests.world import CODER, PLANNER, RUNNER

HEAVY = (
    *("rich", "textual", "ninja", "pydantic", "mcp", "uvicorn", "django_q", "tomlkit", "shtab"),
    *("markdown_it", "django.contrib.admin", "django.db.migrations.executor"),
    *("numpy", "onnxruntime", "tokenizers", "huggingface_hub", "httpx2", "yaml"),
    *["psutil"] * (sys.platform == "linux"),
)
GROWING_TABLES = (
    "memory_entry",
    "memory_prompt",
    "memory_posting",
    "memory_turn",
    "memory_injection",
    "bus_event",
    "bus_task",
    "bus_edit",
    "snapshots_tie",
)
EDIT = {"tool_name": "Edit", "tool_input": {"file_path": "cart.py"}}
SHELL = {"tool_name": "Bash", "tool_input": {"command": "ls"}}
# The words, the payload, and the most statements that it may take.
CALLS = {
    "prompt with a delta": (
        ["hook", "user-prompt-submit"],
        {"session_id": CODER, "prompt": "x"},
        9,
    ),
    "quiet prompt": (["hook", "user-prompt-submit"], {"session_id": RUNNER, "prompt": "x"}, 6),
    "prompt with a pick": (
        ["hook", "user-prompt-submit"],
        {"session_id": RUNNER, "prompt": "is fact 17 true"},
        13,
    ),
    "session start": (["hook", "session-start"], {"session_id": "new", "source": "startup"}, 36),
    "stop": (["hook", "stop"], {"session_id": CODER}, 8),
    "before a tool": (["hook", "pre-tool-use"], {"session_id": CODER, **EDIT}, 7),
    "before a command": (["hook", "pre-tool-use"], {"session_id": CODER, **SHELL}, 2),
    "after a tool": (["hook", "post-tool-use"], {"session_id": RUNNER, **SHELL}, 5),
    "after an edit": (["hook", "post-tool-use"], {"session_id": RUNNER, **EDIT}, 12),
    "claim": (["task", "next", "--claim", "--role", "coder", "--as", CODER], {}, 17),
    "search": (["context", "search", "fact"], {}, 3),
}


def imported_by(world, *command, **env):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *command],
        input=json.dumps({"session_id": CODER, "prompt": "hello"}),
        env=world.env | env,
        cwd=world.repo,
        capture_output=True,
        text=True,
    )
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_a_warm_call_imports_next_to_nothing(cold):
    cold.env.pop("AISQUARE_RESIDENT", None)
    cold.start_resident()
    launch = "from aisquare_site.launcher import main; main()"
    extra = imported_by(cold, "-c", launch, "hook", "stop") - imported_by(cold, "-c", "pass")
    ours = {"aisquare_site", "aisquare_site.launcher", "aisquare_site.cli"}
    ours |= {"aisquare_site.cli.resident", "aisquare_site.cli.resident.client"}
    assert extra - {"_socket", "select"} == ours


def test_a_direct_start_sets_up_site_only_without_a_resident(cold):
    cold.env.pop("AISQUARE_RESIDENT", None)
    cold.start_resident()
    start = ["-I", "-S", hookstart.__file__, "hook", "stop"]
    warm = imported_by(cold, *start)
    assert "aisquare_site.cli.resident.client" in warm and warm.isdisjoint({"site", "os", "re"})
    assert {"site", "django"} <= imported_by(cold, *start, AISQUARE_RESIDENT="0")


@pytest.mark.parametrize("hook", ["session-start", "user-prompt-submit"])
def test_a_cold_hook_imports_nothing_heavy(cold, hook):
    (cold.repo / "CLAUDE.md").write_text("- Be brief\n\n@AGENTS.md\n")
    modules = imported_by(cold, cold.program, "hook", hook, AISQUARE_RESIDENT="0")
    assert "aisquare_site.agents.hooks.handlers" in modules
    assert modules.isdisjoint(HEAVY)


@pytest.mark.parametrize("line", ["status", "--help", "team status"])
def test_a_cold_command_imports_no_library_that_it_does_not_use(cold, line):
    cold.start(CODER, "coder")
    modules = imported_by(cold, cold.program, *line.split(), AISQUARE_RESIDENT="0")
    assert "aisquare_site.cli.dispatch" in modules
    assert modules.isdisjoint({"markdown_it", "pydantic", "yaml"})


def test_a_cold_hook_leaves_alone_the_modules_that_it_never_calls(cold):
    tasks_own = "bus.tasks.dependencies"
    assert tasks_own not in imported_by(cold, cold.program, "hook", "stop", AISQUARE_RESIDENT="0")
    assert tasks_own in imported_by(cold, cold.program, "task", "add", "x", AISQUARE_RESIDENT="0")


@pytest.mark.parametrize("logged_in", [False, True])
@pytest.mark.slow
def test_a_cold_hook_loads_no_settings_editor_and_every_receiver(cold, logged_in):
    cold.start(CODER, "coder")
    if logged_in:
        (cold.data / "logins").mkdir()
    program = (
        "import sys, types; from aisquare_site import launcher;"
        "launcher.system._exit = lambda code: None; launcher.main();"
        "print(*(n for n, m in sys.modules.items() if type(m) is types.ModuleType))"
    )
    done = subprocess.run(
        [sys.executable, "-c", program, "hook", "stop"],
        input=json.dumps({"session_id": CODER}),
        env=cold.env | {"AISQUARE_RESIDENT": "0"},
        cwd=cold.repo,
        capture_output=True,
        text=True,
    )
    run = set(done.stdout.split())
    assert "aisquare_site.agents.hooks.idle" in run
    assert not [name for name in run if ".editors." in name or name.endswith(".hooktable")]
    assert {name for name in sys.modules if name.endswith(".receivers")} <= run


@pytest.mark.slow
def test_a_cold_claim_reads_the_starter_skills_without_yaml(cold):
    cold.start(CODER, "coder")
    cold.run("task", "add", "Fix the flaky test that fails randomly in CI")
    claim = ["task", "next", "--claim", "--as", CODER]
    modules = imported_by(cold, cold.program, *claim, AISQUARE_RESIDENT="0")
    assert "Stemmer" in modules and "yaml" not in modules
    assert [task["status"] for task in cold.json("task", "list")] == ["doing"]


def run_here(words, payload=None):
    who = caller.Caller.of_this_process()
    who = replace(
        who,
        stdout=io.StringIO(),
        stdin=json.dumps({"cwd": str(who.cwd), **(payload or {})}).encode(),
    )
    with caller.serving(who):
        assert dispatch.run(words[0], words[1:]) == 0


@pytest.mark.parametrize("words, payload, most", CALLS.values(), ids=CALLS)
def test_a_call_takes_few_queries_and_scans_no_growing_table(store, words, payload, most):
    for number in range(25):
        run_here(["remember", f"fact {number}"])
    for session in (PLANNER, CODER):
        run_here(["team", "on"])
        run_here(["hook", "session-start"], {"session_id": session})
    for number in range(8):
        run_here(["task", "add", f"task {number}", "--as", PLANNER])
    run_here(["hook", "session-start"], {"session_id": RUNNER})
    with CaptureQueriesContext(connection) as captured:
        run_here(words, payload)
    statements = [q["sql"] for q in captured if q["sql"].startswith(("SELECT", "INSERT", "UPDATE"))]
    assert 0 < len(statements) <= most
    for sql in statements:
        plan = [row[3] for row in connection.connection.execute(f"EXPLAIN QUERY PLAN {sql}")]
        assert not [step for step in plan if step.startswith("SCAN") and step[5:] in GROWING_TABLES]


def steps_of(words, payload):
    """Instructions of SQLite's virtual machine, which a slow or busy computer does not change."""
    steps = []
    connection.connection.set_progress_handler(lambda: steps.append(10), 10)
    run_here(words, payload)
    connection.connection.set_progress_handler(None, 0)
    return sum(steps)


def test_no_call_reads_the_entries_that_it_has_no_use_for(store):
    run_here(["team", "on"])
    run_here(["rule", "add", "Finish each task"])
    run_here(["remember", "The task was easy", "--kind", "result"])
    for number, session in enumerate((PLANNER, CODER, RUNNER)):
        run_here(["task", "add", f"task {number}"])
        run_here(["hook", "session-start"], {"session_id": session})
    before = {name: steps_of(words, payload) for name, (words, payload, _) in CALLS.items()}
    notes = [Record(f"Unrelated note u{number}") for number in range(2_000)]
    imports.import_records(Actor(), places.locate(store.repo), notes)
    for name, (words, payload, _) in CALLS.items():
        # A briefing counts what it leaves out, in an index, and reads what it has room for.
        steps_for_each = 10 if name == "session start" else 1
        assert steps_of(words, payload) - before[name] < steps_for_each * len(notes), name


@pytest.mark.parametrize("user_home", ["/a/b", "/a/b/", "/", "", "a", "/a/../\udcff é"])
@pytest.mark.parametrize("named", ["", "/x", "/x/", "//x", "/x/./y", "/x/../y", "x", "~/x"])
def test_the_launcher_finds_the_home_and_variables_as_os_does(monkeypatch, user_home, named):
    monkeypatch.setenv("HOME", user_home)
    monkeypatch.setenv("AISQUARE_HOME", named)
    assert client.environment() == dict(os.environ)
    assert client.home() == os.path.abspath(os.path.expanduser(named or "~/.aisquare"))
