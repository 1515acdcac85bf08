"""The commands of the README and the tutorial, read from those pages and run as written."""

import re
import shlex
import subprocess
import sys

import pytest

from tests import outside
from tests.clients.claude import run_claude
from tests.journeys.checkouts import copy_of_checkout
from tests.serving import request

pytestmark = pytest.mark.slow

SHORT_ID = re.compile(r"\b(?=[a-z]*\d)[0-9a-z]{8}\b")


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (outside.CHECKOUT / page).read_text())


class Shell:
    """Runs lines one after another, and follows `cd`."""

    def __init__(self, world, folder):
        self.world, self.folder = world, folder

    def run(self, line, env=None):
        where = self.world.home / "pwd"
        done = subprocess.run(
            ["bash", "-c", f"{line}\nresult=$?; pwd > {shlex.quote(str(where))}; exit $result"],
            cwd=self.folder,
            env=(env or {}) | self.world.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        self.folder = where.read_text().strip()
        return done.returncode, done.stdout


def match_shown(shown, printed, ids):
    """Each shown line is printed, in order. `…` is any text; an id is learned when first seen."""
    lines = iter(printed.splitlines())
    for line in filter(lambda line: line != "…", shown):
        pattern = re.escape(line).replace("…", ".*")
        pattern = SHORT_ID.sub(lambda id: ids.get(id[0], rf"(?P<_{id[0]}>\w{{8}})"), pattern)
        found = next(filter(None, (re.fullmatch(pattern, each.rstrip()) for each in lines)), None)
        assert found, f"{line!r} is not in:\n{printed}"
        ids.update((name[1:], real) for name, real in found.groupdict().items())


@pytest.fixture
def newcomer(fresh):
    yield fresh
    fresh.run("serve", "--stop", code=None)


def test_the_tutorial(newcomer):
    (folder := newcomer.home / "projects").mkdir()
    shell, ids = Shell(newcomer, folder), {}
    steps = re.split(r"(?m)^\$ ", "".join(blocks("docs/tutorial.md", "console")))[1:]
    for line, *shown in map(str.splitlines, steps):
        code, printed = shell.run(SHORT_ID.sub(lambda id: ids.get(id[0], id[0]), line))
        assert code == any(each.startswith("error:") for each in shown), (line, printed)
        match_shown(shown, printed, ids)
    assert len(ids) == 3
    assert newcomer.json("status")["agents_connected"] == []


@pytest.mark.install
@pytest.mark.real_client
def test_the_readme(newcomer):
    clone = copy_of_checkout(newcomer)
    newcomer.new_repo("your/repository")
    tools = newcomer.home / ".local/bin"
    tools.mkdir(parents=True)
    (tools / "pipx").symlink_to(newcomer.program.with_name("pipx"))
    newcomer.env |= {"PATH": f"{tools}:/usr/bin:/bin", "PIPX_DEFAULT_PYTHON": sys.executable}
    newcomer.program = tools / "aisquare"
    shell, heard = Shell(newcomer, clone), {}
    for line in "".join(blocks("README.md", "sh")).splitlines():
        words = shlex.split(line, comments=True)
        if words[-1] == "claude":
            # It has a process namespace of its own, so it cannot share a resident.
            env = {"PATH": newcomer.env["PATH"], "AISQUARE_RESIDENT": "0"}
            env |= dict(word.split("=") for word in words[:-1])
            folder = newcomer.home / shell.folder
            talk = run_claude(home=newcomer.home, cwd=folder, prompt="Hello", script=[], env=env)
            heard[env.get("AISQUARE_ROLE")] = talk.heard()
        elif words[1:3] == ["team", "start"]:
            # test_team_start.py runs a team. Here it is only planned, which runs no client.
            (tools / "claude").touch(0o755)
            code, printed = shell.run(f"git commit -q --allow-empty -m First && {line} --dry-run")
            assert code == 0 and "coder-3" in printed, printed
        elif words[0] != "make":
            code, printed = shell.run(
                line, outside.installer_settings() if "pipx" in words else None
            )
            assert code == 0, (line, printed)
    assert all("Run make check before pushing" in told for told in heard.values())
    assert all(f"role {role}" in heard[role] for role in ("planner", "coder", "runner"))


@pytest.mark.install
def test_make_run_serves_the_board(newcomer):
    """In the environment that `make test`, the README's other command, has just set up."""
    venv = sys.prefix
    command = ["make", "-so", f"{venv}/.runnable", "run", f"VENV={venv}", "ARGS=--port 0"]
    clone = copy_of_checkout(newcomer)
    with subprocess.Popen(
        command, cwd=clone, env=newcomer.env, stdout=subprocess.PIPE, text=True
    ) as make:
        links = (re.search(r"http://\S+/login\S+", line) for line in make.stdout)
        link = next(filter(None, links))[0]
        cookies = request("GET", link).headers.get_all("Set-Cookie")
        cookie = "; ".join(line.partition(";")[0] for line in cookies)
        board = request("GET", link.partition("/login")[0] + "/", headers={"Cookie": cookie})
        newcomer.run("serve", "--stop")
    assert board.status == 200 and "To do" in board.text
