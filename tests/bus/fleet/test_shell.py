"""A person's command runs within bounds, whatever it does."""

import psutil
import pytest

from bus.fleet import shell
from memory.core import limits
from tests.world import wait_until


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("command", "ending", "output"),
    [
        ("cat; read line; echo out; echo err >&2; exit 3", "exited with 3", "out\nerr"),
        (r"printf '\033[31mred\033[0m \377\000\007'", "exited with 0", "red \ufffd"),
        ("kill -9 $$", "was killed by signal 9", ""),
        ("wait", "exited with 0", ""),
    ],
)
def test_it_says_how_a_command_ended(home, command, ending, output):
    passed = ending.endswith(" 0")
    assert shell.run(command, home, 60) == shell.ShellResult(passed, ending, output)


def test_only_the_end_of_a_flood_is_kept_and_no_secret(home):
    ran = shell.run("yes noise | head -c 20000000; echo; echo DB_PASSWORD=Zq7vFake91x", home, 60)
    assert len(ran.output) <= limits.CHECK_OUTPUT_CHARS + 1
    assert "DB_PASSWORD=[redacted" in ran.output
    assert "Zq7v" not in ran.output


@pytest.mark.parametrize(("rest", "timeout"), [("trap '' TERM; wait", 1), ("true", 60)])
def test_nothing_outlives_a_command_that_hangs_or_ends(home, rest, timeout):
    ran = shell.run(f"sleep 600 & echo $!; {rest}", home, timeout)
    assert ran.ending == ("did not end within 1 s" if timeout == 1 else "exited with 0")
    wait_until(lambda: has_ended(int(ran.output)))
