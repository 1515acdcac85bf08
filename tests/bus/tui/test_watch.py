"""`board -w` as a process: which view it picks, and how it leaves."""

import signal

import pytest

from tests.terminal import ENTERS_SCREEN, LEAVES_SCREEN, REPORTS_MOUSE, on_terminal
from tests.world import CODER, wait_until

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("signum", "code"), [(None, 0), (signal.SIGTERM, 143)])
def test_the_board_is_live_and_gives_the_terminal_back(world, signum, code):
    world.start(CODER, "coder")
    with on_terminal(world, "board", "-w", "-i", "0.1") as terminal:
        terminal.wait_for("bbbbbbbb")
        assert REPORTS_MOUSE in terminal.output
        assert not terminal.has_rung
        world.hook("notification", CODER, message="Deploy?")
        terminal.wait_for("Deploy?")
        wait_until(lambda: terminal.has_rung)
        terminal.process.send_signal(signum) if signum else terminal.type("q")
        assert terminal.exit_code() == code
        assert LEAVES_SCREEN in terminal.output


def test_without_textual_the_rich_view_takes_over(world):
    broken = world.home / "broken"
    broken.mkdir()
    (broken / "sitecustomize.py").write_text("import sys; sys.modules['textual'] = None")
    with on_terminal(world, "board", "-wi", "0.1", env={"PYTHONPATH": str(broken)}) as terminal:
        terminal.wait_for(ENTERS_SCREEN)
        world.add_task("Fix [/api/users]")
        terminal.wait_for("Fix [/api/users]")
        assert "Textual cannot be loaded" in terminal.output
        terminal.process.send_signal(signal.SIGINT)
        assert terminal.exit_code() == 0


def test_a_dumb_terminal_gets_no_escapes(world):
    with on_terminal(world, "board", "-w", env={"TERM": "dumb"}) as terminal:
        terminal.wait_for("Nothing has happened yet.")
        assert "\x1b" not in terminal.output


def test_a_pipe_gets_the_board_again_when_it_changes(world):
    with world.spawn("board", "-w", "-i", "0.1", text=True) as process:
        try:
            assert any("Nothing has happened" in line for line in process.stdout)
            world.add_task("Wire auth")
            assert any("Wire auth" in line for line in process.stdout)
        finally:
            process.terminate()
