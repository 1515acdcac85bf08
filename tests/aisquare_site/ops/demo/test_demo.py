import json
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from aisquare_site.ops.demo import script
from tests.serving import request
from tests.terminal import LEAVES_SCREEN, on_terminal
from tests.world import CODER, inside, wait_until

pytestmark = [pytest.mark.slow, pytest.mark.unforked]


@pytest.fixture
def scratch(fresh):
    """Where the demo makes its folder. Afterwards nothing is in it, and no process uses it."""
    folder = fresh.home / "tmp é"
    folder.mkdir()
    fresh.env["TMPDIR"] = str(folder)
    yield folder
    assert list(folder.iterdir()) == []
    assert list(processes_in(folder)) == []


def processes_in(folder):
    for cwd in Path("/proc").glob("[0-9]*/cwd"):
        with suppress(OSError):
            if cwd.readlink().is_relative_to(folder):
                yield cwd.parent.name


def files_in(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_story_runs_on_real_hooks_whatever_the_users_setup_and_changes_none_of_it(
    cold, scratch
):
    (cold.data / "secret-key").write_text("x" * 50)
    (cold.data / "config.toml").write_text("this is not TOML")
    (cold.home / ".claude").mkdir()
    (cold.home / ".claude" / "settings.json").write_text("{}")
    before = files_in(cold.home)
    setup = {"HOME": cold.data, "PROJECT": "mine", "TEAM": "off", "TEAM_HUB": cold.repo}
    env = inside(CODER) | {f"AISQUARE_{name}": str(value) for name, value in setup.items()}

    played = cold.json("demo", env=env)

    told = " ".join(scene["told"] or "" for scene in played["scenes"])
    assert all(words in told for words in (script.DECISION, script.FACT, "git merge --no-edit"))
    assert all(words in told for words in (script.CONFLICT, script.FAILURE, script.ALL_MERGED))
    model, _, checkout, *_ = tasks = played["board"]["tasks"]
    assert [task["status"] for task in tasks] == ["done"] * 5
    assert checkout["needs"] == [model["id"]]
    kinds = {event["kind"] for event in played["board"]["events"]}
    assert {"team.task_released", "team.task_reopened", "team.plan_finished"} < kinds
    assert "died" in json.dumps(played["board"]["events"])
    assert files_in(cold.home) == before


def test_without_a_terminal_it_tells_the_story_and_prints_the_board(fresh, scratch):
    said = fresh.run("demo").stdout
    assert said.index(" 1/11") < said.index("aisquare init") < said.index("5 done")
    assert "\x1b" not in said
    assert not fresh.data.exists()


def test_a_second_ctrl_c_does_not_cut_the_clearing_up_short(fresh, scratch):
    with fresh.spawn("demo", "--speed", "0.1", text=True) as demo:
        assert "1/11" in demo.stdout.readline()
        while demo.poll() is None:
            demo.send_signal(signal.SIGINT)
            with suppress(subprocess.TimeoutExpired):
                demo.wait(0.1)
        assert demo.returncode in (130, -signal.SIGINT)


def test_on_a_terminal_it_plays_on_the_live_board_until_it_is_stopped(fresh, scratch):
    with on_terminal(fresh, "demo", "--speed", "0.1") as terminal:
        for number in range(1, 4):
            terminal.wait_for("Four agents" if number == 1 else f"Demo {number}/11")
            terminal.type("n" * (number < 3))
        terminal.wait_for("npm install")
        wait_until(lambda: terminal.has_rung)
        terminal.process.terminate()
        assert terminal.exit_code() == 143
        assert LEAVES_SCREEN in terminal.output


def test_the_web_demo_serves_its_board_until_it_is_stopped(fresh, scratch):
    with fresh.spawn("demo", "--web", "--json", "--speed", "1000") as demo:
        try:
            address = json.loads(demo.stdout.readline())
            assert len(json.loads(demo.stdout.readline())["scenes"]) == script.SCENES
            cookies = request("GET", address["login_url"]).headers.get_all("Set-Cookie")
            cookie = "; ".join(line.partition(";")[0] for line in cookies)
            page = request("GET", address["url"] + "/", headers={"Cookie": cookie})
            assert "Apply coupons at checkout" in page.text
        finally:
            demo.terminate()
        assert demo.wait(60) == 0


@pytest.mark.parametrize("speed", ["0", "nan"])
def test_a_speed_that_makes_no_sense_is_refused(cold, scratch, speed):
    assert "0.1 to 1000" in cold.run("demo", "--speed", speed, code=2).stderr
