import json
import shlex
import subprocess
import sys

import pytest

from aisquare_site import __version__
from aisquare_site.cli import catalog, dispatch
from tests.outside import CHECKOUT
from tests.world import BIN


def test_help_groups_commands_fits_two_screens_and_leaves_no_trace(fresh):
    shown = fresh.run("--help").stdout
    assert all(group in shown for group in catalog.GROUPS)
    assert len(shown.splitlines()) <= 48 and all(name in shown for name in catalog.NAMES)
    whole = fresh.run("help", "--all").stdout
    assert all(f"\n  {name} " in whole for name in catalog.NAMES)
    assert fresh.run("-V").stdout == f"aisquare {__version__}\n"
    assert fresh.json("status")["initialized"] is False
    assert not fresh.data.exists()


@pytest.mark.parametrize("name", catalog.NAMES)
def test_every_example_in_the_help_parses(name):
    command = dispatch.command(name)
    for spec in command.actions().values():
        first, *words = shlex.split(spec.example.partition(" <")[0].partition(" >")[0])
        assert first == name
        assert command.create_parser("aisquare", name).parse_args(["--json", *words]).json


def test_global_flags_work_before_between_and_after(world):
    world.remember("a fact")
    forms = (["--json", "ctx", "list"], ["ctx", "--json", "list"], ["context", "list", "--json"])
    assert {json.loads(world.run(*form).stdout)[0]["text"] for form in forms} == {"a fact"}
    assert world.run("-q", "remember", "another").stdout == ""
    assert "debug:" in world.run("log", "-v").stderr


def test_bad_usage_exits_2_with_one_line(world):
    for words in (["task"], ["task", "add"], ["context", "list", "--nope"], ["flush"], ["--json1"]):
        done = world.run(*words, code=2)
        assert (done.stdout, len(done.stderr.splitlines())) == ("", 1)
    assert "remember" in world.run("remembr", code=2).stderr
    assert "Name a command: add, list" in world.run("task", code=2).stderr
    assert "no command 'ad'. Use one of add, list" in world.run("task", "ad", code=2).stderr
    assert world.error("log", "-n", "0", code=2) == "usage"


def test_an_error_names_its_ref_and_its_fix(world):
    problem = world.json("context", "show", "zzz", code=1)
    assert (problem["error"], problem["ref"]) == ("not_found", "zzz")
    assert "context list" in problem["message"]


def test_asq_and_manage_py_run_the_same_commands(world):
    world.remember("a fact")
    for program in ([BIN / "asq"], [sys.executable, CHECKOUT / "manage.py"]):
        done = subprocess.run(
            [*program, "--json", "ctx", "list"], env=world.env, cwd=world.repo, capture_output=True
        )
        assert json.loads(done.stdout)[0]["text"] == "a fact"
    assert "[X] 0001_initial" in world.run("manage", "showmigrations", "bus").stdout


def test_completion_offers_subcommands_and_flags(world):
    world.run("completion", "bash", "--install")
    script = world.home / ".local/share/bash-completion/completions/asq"
    probe = (
        f"source {script}; COMP_WORDS=(asq task re); COMP_CWORD=2; _shtab_asq; "
        "echo ${COMPREPLY[@]}"
    )
    offered = subprocess.run(["bash", "-c", probe], capture_output=True, text=True).stdout
    assert set(offered.split()) == {"review", "reopen", "release"}
    assert "--supersedes" in world.run("--show-completion", env={"SHELL": "/bin/zsh"}).stdout


def test_a_closed_pipe_is_no_error(world):
    world.run("context", "import", "-", stdin=json.dumps([f"fact {n} " * 20 for n in range(900)]))
    with world.spawn("context", "list") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_config_keeps_comments_and_keys_that_it_does_not_know(world):
    file = world.data / "config.toml"
    file.write_bytes(b"\xef\xbb\xbf# mine\r\n[fleet]\r\nsize = 3\r\n")
    assert world.json("config", "set", "default_pool", "USER") == {"default_pool": "user"}
    assert world.json("config", "redaction", "strict") == {"redaction.level": "strict"}
    assert world.json("config", "get", "capture.enabled") == {"capture.enabled": "true"}
    assert world.json("config", "list")["fleet"] == {"size": 3}
    assert b"# mine\r\n" in file.read_bytes()
    assert world.json("remember", "x")["pool"] == "user"


def test_config_refuses_what_it_cannot_use(world):
    assert world.error("config", "get", "nope") == "unknown_key"
    assert world.error("config", "set", "briefing.budget", "99999") == "invalid_value"
    assert world.error("--profile", "../x", "config", "list") == "invalid_value"
    (world.data / "config.toml").write_text("a = 1\nb = [")
    assert world.error("config", "set", "default_pool", "user") == "invalid_file"
    assert (world.data / "config.toml").read_text() == "a = 1\nb = ["


def test_a_profile_is_a_separate_config(world):
    world.run("--profile", "work", "config", "set", "default_pool", "user")
    assert world.json("remember", "a", "--profile", "work")["pool"] == "user"
    assert world.json("remember", "b")["pool"] == "project"


def test_text_may_start_with_a_dash(world):
    assert world.json("remember", "-v is broken on CI")["text"] == "-v is broken on CI"
    for detail in ("--no-verify", "-q flag is missing"):
        assert world.json("task", "add", "x", "--again", "--detail", detail)["detail"] == detail
    assert world.error("task", "add", "x", "--detail", "--again", code=2) == "usage"


def test_an_unknown_task_status_is_bad_usage(world):
    for verb in ("list", "next"):
        assert world.error("task", verb, "--status", "open", code=2) == "usage"


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("resident", ["0", "1"])
@pytest.mark.parametrize(("redirection", "code"), [(">/dev/full", 1), (">&-", 0)])
def test_output_that_cannot_be_written_gives_no_traceback(world, resident, redirection, code):
    env = world.env | {"AISQUARE_RESIDENT": resident}
    line = f"aisquare remember x {redirection}"
    done = subprocess.run(["sh", "-c", line], env=env, capture_output=True, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (code, code)


def test_bytes_that_are_not_utf8_cause_no_internal_error(world):
    odd = "a\udcffb"
    assert world.json("task", "add", "x", env={"AISQUARE_SESSION": odd})["created_by"] == "ab"
    for words in (["remember", odd], ["note", odd], ["task", "add", "y", "--detail", odd]):
        assert world.error(*words) == "invalid_value"
    assert "not UTF-8, after 'a'" in world.run("remember", "x", "--why", odd, code=1).stderr
    assert world.json("context", "list") == []
    assert world.error("config", "set", "api_url", f"http://{odd}") == "invalid_value"
