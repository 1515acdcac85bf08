"""What fuzzing and pumping found, kept as examples."""

import sys
from subprocess import DEVNULL, Popen

import pytest

from memory.core import text
from memory.exchange import frontmatter
from memory.wiki import markup
from snapshots.files import ignorefiles
from tests.limits.caps import cpu_cap
from tests.limits.parsers import PARSERS
from tests.world import wait_until


@pytest.mark.parametrize("value", ["!!bool maybe", "!!int ''", "!!float ''", "!!timestamp soon"])
def test_a_value_that_belies_its_yaml_tag_is_text(value):
    assert frontmatter.typed(f"---\na: {value}\n---\n") == {"a": value.split()[1].strip("'")}


def test_a_nul_in_a_remote_is_borne():
    PARSERS["remotes"].check("../a\0b")


def test_an_ignore_file_may_have_many_stars_and_named_classes(home):
    (home / ignorefiles.OURS).write_text("*a" * 20 + "b\nv[[:digit:]]\n")
    rules = ignorefiles.IgnoreRules(home, ignorefiles.OURS)
    with cpu_cap(5):
        ignored = list(map(rules.ignore, ["a" * 200, "a" * 200 + "b", "v1", "vd"]))
    assert ignored == [False, True, True, False]


def test_a_long_run_of_combining_marks_is_folded_and_a_long_text_as_ever():
    with cpu_cap(5):
        assert len(text.folded("\u0301\u0316" * 200_000)) == 400_000
    assert text.folded("Cafe\u0301 " * 500) == " ".join(["café"] * 500)


def test_links_are_found_after_tables_of_too_many_cells(monkeypatch):
    monkeypatch.setattr("memory.core.limits.PAGE_CELLS", 3)
    body = "|a|b|\n|-|-|\n|1|[[A]]|\n\n" * 2
    assert len(markup.layout(body).tables) == 1
    assert [mention.name for mention in markup.mentions(body)] == ["A", "A"]


def test_a_hook_that_never_reaches_its_end_still_starts_the_resident(cold):
    """Or on an overloaded machine every later hook would be as slow."""
    stalled = (
        "import sys, threading; from aisquare_site import launcher;"
        "from aisquare_site.cli import inprocess;"
        "launcher.SLOW_HOOK_S = 0; inprocess.run = lambda *_: threading.Event().wait();"
        "launcher.HOOK_DEADLINE_S = 120; sys.argv[1:] = ['hook', 'stop']; launcher.main()"
    )
    env = cold.env | {"AISQUARE_RESIDENT": "1"}
    with Popen([sys.executable, "-c", stalled], stdin=DEVNULL, env=env) as hook:
        try:
            assert wait_until(cold.residents, 100, every=0.5)
        finally:
            hook.kill()
