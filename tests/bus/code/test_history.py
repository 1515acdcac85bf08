"""Tells a task's commits from others', in any order."""

import random

import pytest

from bus.code import history
from memory.core import git


@pytest.mark.parametrize("seed", range(4))
def test_the_work_has_all_of_its_own_commits_and_no_later_one_of_anothers(coder, seed):
    owners = ["own", *random.Random(seed).choices(["own", "theirs"], k=4)]
    base, repository = coder.git("rev-parse", "HEAD"), git.find(coder.top)
    made = {coder.commit({f"{who}{n}": f"{n}\n"}): who for n, who in enumerate(owners)}
    listed = history.commits(repository, "HEAD", f"^{base}")
    theirs = {commit.patch for commit in listed if made[commit.hash] == "theirs"}
    series = history.series(repository, "HEAD", theirs, f"^{base}")
    wanted = {f"own{n}" for n, who in enumerate(owners) if who == "own"}
    assert series.base() == base and series.paths() == wanted
    assert set(coder.git("diff", "--name-only", base, series.tip()).split()) == wanted
