"""The target moves only forward, and a person's work in its checkout comes to no harm."""

import subprocess
from contextlib import suppress

import pytest

from bus.models import Event
from memory.core.errors import AisquareError
from tests.bus.fleet.merging.shop import write

ODD = "-é *\n.txt"


def mine(shop):
    files = {
        p: p.read_bytes() for p in shop.repo.rglob("*") if p.is_file() and ".git" not in p.parts
    }
    return shop.head(), files, shop.git("ls-files", "--stage")


@pytest.mark.parametrize(
    ("theirs", "own", "is_staged"),
    [
        ("app.txt", "app.txt", False),
        ("app.txt", "app.txt", True),
        (ODD, ODD, False),
        ("local.env", "local.env", False),
        ("local.env/file", "local.env", False),
        ("folder", "folder/local.env", False),
    ],
)
def test_a_file_in_the_way_makes_the_merge_wait(shop, theirs, own, is_staged):
    task = shop.done({theirs: "theirs"})

    def edit():
        write(shop.repo, {own: "mine"})
        if is_staged:
            shop.git("add", own)
        before.append(mine(shop))

    before, queue = [], shop.queue()
    for report in (shop.during_check(edit), lambda line: None):
        (merge,) = queue.run(report)
        assert "are in the way: " in merge.reason
        assert own.partition("\n")[0] in merge.reason
        assert [mine(shop)] == before
    assert Event.objects.filter(to_role="human").count() == 1

    shop.git("reset", "-q", "--hard")
    shop.git("clean", "-qfdx")
    assert [(merge.task, merge.state) for merge in queue.run()] == [(task, "merged")]
    assert (shop.repo / theirs).read_text() == "theirs"
    assert shop.is_tidy()


def test_other_uncommitted_work_stays_as_it_is(shop):
    shop.commit({"file": "", "touched": ""})
    task = shop.done({"file": None, "touched": "new"})
    shop.hand_in(task, {"file/below": "", ODD: ""}, on=task)
    write(shop.repo, {"app.txt": "staged", "touched": ""})
    shop.git("add", "app.txt")
    write(shop.repo, {"app.txt": "edited", "untracked": ""})
    assert shop.states() == {task: "merged"}
    assert shop.git("status", "--porcelain") == "MM app.txt\n?? untracked\n"
    assert (shop.repo / "app.txt").read_text() == "edited"


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_a_change_that_git_was_told_to_overlook_is_kept(shop, flag):
    task = shop.done({"app.txt": "theirs"})
    shop.git("update-index", flag, "app.txt")
    write(shop.repo, {"app.txt": "mine"})
    before = mine(shop)
    assert "app.txt" in shop.merge()[task].reason
    assert mine(shop) == before


@pytest.mark.parametrize("theirs", ["lib", "lib/notes"])
def test_work_in_a_submodule_that_a_task_replaces_is_kept(shop, theirs):
    shop.git("add", shop.world.new_repo("shop/lib"))
    shop.git("commit", "-qm", "Add lib")
    write(shop.repo, {"lib/notes": "mine"})
    shop.git("checkout", "-q", "--detach", "main", cwd=shop.work)
    shop.git("rm", "-q", "lib", cwd=shop.work)
    task = shop.done({theirs: "theirs"})
    assert f"are in the way: {theirs}." in shop.merge()[task].reason
    assert (shop.repo / "lib/notes").read_text() == "mine"


def test_a_commit_during_the_check_is_kept_and_checked_with_the_task(shop):
    task = shop.done({"right": ""})
    report = shop.during_check(lambda: shop.commit({"left": ""}))
    assert shop.states(report=report) == {task: "failed"}
    assert shop.files() == {"left"}


def test_a_switch_during_the_check_leaves_the_other_branch_alone(shop):
    task, head = shop.done({"a": ""}), shop.head()
    report = shop.during_check(lambda: shop.git("switch", "-qc", "mine"))
    assert shop.states(report=report) == {task: "merged"}
    assert (shop.head("mine"), shop.files()) == (head, {"a"})
    assert shop.git("status", "--porcelain") == ""


@pytest.mark.parametrize("doing", ["rebase", "merge", "cherry-pick"])
def test_it_waits_for_an_operation_that_is_under_way(shop, doing):
    task = shop.done({"a": ""})
    other = shop.commit({"app.txt": "other"}, shop.work)
    head = shop.commit({"app.txt": "mine"})
    with suppress(subprocess.CalledProcessError):
        shop.git(doing, other)
    assert f"in the middle of a {doing}" in shop.merge()[task].reason
    assert shop.head() == head
    shop.git(doing, "--abort")
    assert shop.states() == {task: "merged"}


@pytest.mark.parametrize("lock", ["index.lock", "refs/heads/main.lock"])
def test_it_waits_for_gits_locks(shop, lock):
    task, before = shop.done({"a": ""}), mine(shop)
    write(shop.repo, {f".git/{lock}": ""})
    assert lock in shop.merge()[task].reason
    assert mine(shop) == before
    (shop.repo / ".git" / lock).unlink()
    assert shop.states() == {task: "merged"}


def test_it_finishes_a_move_that_a_power_cut_left_half_done(shop):
    task = shop.done({"a": "", "app.txt": "two"})
    shop.git("read-tree", "-m", "-u", "main", task.code["commit"])
    assert shop.states() == {task: "merged"}
    assert shop.git("status", "--porcelain") == ""


def test_it_merges_into_any_branch_and_only_a_branch(shop):
    name = "rel/é$(x)'1"
    shop.git("branch", name)
    shop.git("tag", name)
    task, head = shop.done({"a": ""}), shop.head()
    assert shop.states(into=name) == {task: "merged"}
    assert (shop.files(f"heads/{name}"), shop.head()) == ({"a"}, head)
    for wrong in ("HEAD", "main~1", "rel", "--all", "ma*", head):
        with pytest.raises(AisquareError, match="There is no branch"):
            shop.queue(into=wrong)
    shop.git("switch", "-q", "--detach")
    with pytest.raises(AisquareError, match="--into"):
        shop.queue()
