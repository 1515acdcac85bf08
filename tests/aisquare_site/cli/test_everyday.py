"""The resident answers the everyday commands, as the caller's own process would."""

import re
import sys
from pathlib import Path

import pytest

from aisquare_site.cli import catalog, commands
from tests.aisquare_site.cli import everyday
from tests.world import BIN, wait_until

pytestmark = pytest.mark.unforked

# The launcher, with no way to fall back on its own process.
ONLY_WARM = (
    "import sys; sys.modules['aisquare_site.cli.inprocess'] = None;"
    "sys.argv[0] = sys.argv.pop(1); from aisquare_site.launcher import main; main()"
)
ONLY_WARM = [sys.executable, "-c", ONLY_WARM, BIN / "aisquare"]
# An age takes its padding with it, which differs between "9s" and "10s".
PASSING = re.compile(rb"up \w+, \d+ calls?| *\d+[sm] ago|just now")


@pytest.fixture
def warm(cold):
    cold.env.pop("AISQUARE_RESIDENT", None)
    cold.start_resident()
    return cold


@pytest.mark.unforked
@pytest.mark.slow
def test_the_resident_answers_them_all_and_loads_nothing_heavy(warm):
    ids = everyday.furnish(warm)
    helps = [f"{name} --help" for name in catalog.NAMES]
    for line in (*everyday.READS, *everyday.MISTAKES, *everyday.WRITES, *helps):
        code, said = everyday.on_terminal(warm, [*ONLY_WARM, *everyday.words(line, turn=1, **ids)])
        assert said and code == 2 * (line in everyday.MISTAKES), (line, said)
    if sys.platform == "linux":
        [resident] = warm.residents()
        assert "pydantic" not in Path(f"/proc/{resident.pid}/maps").read_text()


@pytest.mark.slow
@pytest.mark.parametrize("run", [everyday.in_pipe, everyday.on_terminal])
def test_they_print_the_same_without_it(warm, run):
    ids = everyday.furnish(warm)
    warm.run("worker", "--drain")
    for line in (*everyday.READS, *everyday.MISTAKES):
        words = everyday.words(line, **ids)
        own_code, own = run(warm, ["env", "AISQUARE_RESIDENT=0", warm.program, *words])
        code, said = run(warm, [*ONLY_WARM, *words])
        assert (code, PASSING.sub(b"", said)) == (own_code, PASSING.sub(b"", own)), line


@pytest.mark.parametrize("line", ["config set default_pool user", "completion bash --install"])
def test_a_verb_that_writes_files_is_handed_back(warm, line):
    code, said = everyday.in_pipe(warm, [*ONLY_WARM, *line.split()])
    assert code == 1 and b"inprocess" in said


def test_the_resident_never_runs_a_git_that_only_the_caller_has(warm):
    (git := warm.home / "git").write_text(f"#!/bin/sh\necho $PPID >> {warm.home}/parents\n")
    git.chmod(0o755)
    warm.run("status", env={"PATH": f"{warm.home}:{warm.env['PATH']}"})
    [resident] = warm.residents()
    assert str(resident.pid) not in (warm.home / "parents").read_text().split()


def test_it_finds_code_that_was_read_before_and_reads_none_itself(warm):
    def find():
        return everyday.in_pipe(warm, [*ONLY_WARM, "snapshot", "find", "total"])

    (code := warm.repo / "cart.py").write_text("def total(): ...\n")
    # A file counts as changed until its time has settled.
    wait_until(lambda: warm.run("snapshot", "map") and find()[0] == 0, every=1)
    assert find() == (0, b"cart.py:1-1 def total()\n")
    assert b"cart.py" in everyday.in_pipe(warm, [*ONLY_WARM, "snapshot", "map"])[1]
    code.write_text("\ndef total(): ...\n")
    assert b"inprocess" in find()[1]
    assert warm.run("snapshot", "find", "total").stdout.startswith("cart.py:2-2")


def test_the_catalog_names_only_methods_that_exist():
    for name, methods in catalog.WARM_METHODS.items():
        assert set(methods) <= set(commands.command(name).actions())
