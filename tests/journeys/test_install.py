"""What users install, away from the checkout."""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from tests import outside
from tests.journeys.checkouts import copy_of_checkout
from tests.world import CODER, inside

pytestmark = pytest.mark.install


def check(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def source(fresh):
    return copy_of_checkout(fresh)


def install(venv, requirement, *, with_dependencies):
    check(sys.executable, "-m", "venv", "--without-pip", venv)
    python = venv / "bin/python"
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--no-compile"]
    if with_dependencies:
        # pip needs this machine's own settings to reach its index.
        check(*pip, requirement, env=outside.ENVIRON)
    else:
        packages = check(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))")
        Path(packages.strip(), "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        check(*pip, "--no-index", "--no-deps", "--ignore-installed", requirement)
    return venv / "bin"


def do_the_main_job(world, scripts):
    world.program = scripts / "aisquare"
    world.run("init", "--agent", "claude-code")
    world.remember("Prices are in cents")
    world.add_task("Wire auth")
    hooks = json.loads((world.home / ".claude/settings.json").read_text())["hooks"]
    command = hooks["SessionStart"][0]["hooks"][0]["command"]
    env = {"HOME": str(world.home), "PATH": "/usr/bin:/bin", "AISQUARE_ROLE": "coder"}
    payload = json.dumps({"session_id": CODER, "cwd": str(world.repo)})
    direct, fallback = command.split(" || ")
    assert " -I -S " in direct and fallback.endswith(" hook session-start")
    told = check("sh", "-c", direct, input=payload, env=env)
    assert all(words in told for words in ("Prices are in cents", "Wire auth", "role coder"))
    world.program = scripts / "asq"
    assert world.json("task", "next", "--claim", env=inside(CODER))["claimed_by"] == CODER
    assert "claim_lost" in world.run("skills", "get", "bus", "--full").stdout
    assert world.json("skill", "show", "flaky-tests")["starter"]
    findings = {found["name"]: found for found in world.json("doctor")}
    assert str(scripts.parent) in findings["install"]["detail"]
    assert "no issues" in world.run("manage", "check").stdout


def test_a_wheel_under_an_awkward_path(fresh, source):
    check(sys.executable, "-m", "build", "--wheel", "--no-isolation", source)
    [wheel] = source.glob("dist/aisquare_django-*.whl")
    do_the_main_job(fresh, install(fresh.home / "Test User's (é)", wheel, with_dependencies=False))


def test_a_git_url_with_only_the_declared_dependencies(fresh, source):
    url = f"git+{source.as_uri()}"
    do_the_main_job(fresh, install(fresh.home / "venv", url, with_dependencies=True))
