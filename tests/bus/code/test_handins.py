"""What is recorded when work is handed in, and what whoever takes it next is told."""

import shutil

import pytest

from bus.code import selectors
from tests.bus.code.conftest import APP
from tests.bus.code.crew import Agent, row
from tests.inprocess import InProcess
from tests.world import CODER, OTHER_CODER, RUNNER


def changed(agent, task):
    base, commit, *_ = selectors.diff_arguments(row(task))
    return agent.git("diff", "--name-only", base, commit).split()


def test_review_records_the_checkout_branch_and_commit(shop, coder, runner):
    base, task = coder.git("rev-parse", "HEAD"), coder.begin()
    assert selectors.label(row(task)) == "on w1"
    commit = coder.commit({"app.py": "new\n", "a b.py": "x\n"})
    assert coder.task("review", task)["code"] == {
        "checkout": str(coder.top),
        "branch": "w1",
        "commit": commit,
        "base": base,
        "uncommitted": False,
        "files": ["a b.py", "app.py"],
    }
    for verb in ("show", "claim"):
        assert f"w1 at {commit[:8]}, in {coder.top}" in runner.told(verb, task)
    shop.git("worktree", "remove", coder.top)
    shop.git("branch", "-D", "w1")
    shop.git("gc", "-q", "--prune=now")
    assert runner.take(task) == [f"git switch --detach {commit}"]
    assert selectors.commit_to_merge(row(task)) == commit and selectors.repository(row(task))


@pytest.mark.parametrize(
    ("verb", "command", "named"),
    [
        ("review", "echo x >> app.py", "app.py"),
        ("review", "mkdir src && echo x > src/new.py", "src/new.py"),
        ("review", "git rm -q other.py", "other.py"),
        ("done", "echo x >> app.py && git add -A", "app.py"),
    ],
)
def test_uncommitted_work_in_a_worktree_is_sent_back(coder, verb, command, named):
    task = coder.begin()
    coder.sh(command)
    said = coder.refusal(verb, task)
    assert said.startswith("uncommitted_work") and named in said and "git commit" in said
    coder.commit({})
    coder.check()
    assert coder.task(verb, task)["code"]["files"] == [named]


def test_litter_is_not_work(coder):
    task = coder.begin()
    coder.commit({"app.py": "new\n"})
    coder.sh("mkdir __pycache__ && touch __pycache__/a.pyc run.log report.xml")
    coder.check()
    assert coder.task("review", task)["code"]["files"] == ["app.py"]


def test_a_person_may_finish_uncommitted_work_and_it_is_kept(shop, coder):
    task = coder.begin()
    coder.sh("echo kept > new.py")
    code = shop.json("task", "done", task)["code"]
    assert code["uncommitted"] and shop.git("show", f"{code['commit']}:new.py") == "kept\n"
    assert selectors.commit_to_merge(row(task)) == ""


def test_work_committed_just_before_the_claim_counts(shop, coder):
    task = shop.add_task("Refunds")
    commit = coder.commit({"a.py": "a\n"})
    coder.take(task)
    assert coder.task("review", task)["code"]["files"] == ["a.py"]
    empty = shop.add_task("Think")
    coder.task("claim", empty)
    coder.task("review", empty)
    assert [selectors.commit_to_merge(row(one)) for one in (task, empty)] == [commit, ""]


def test_a_second_task_in_a_worktree_starts_apart_from_the_first(coder):
    first = coder.hand_in({"a.py": "a\n"})
    second = coder.hand_in({"b.py": "b\n"}, "Second")
    assert not (coder.top / "a.py").exists()
    assert changed(coder, second) == ["b.py"]
    assert not selectors.has_changed(row(first))


def test_stacked_tasks_keep_their_own_commits(shop, coder):
    first, second = coder.hand_in({"a.py": "a\n"}), shop.add_task("Second")
    coder.task("claim", second)
    coder.commit({"b.py": "b\n"})
    coder.task("review", second)
    assert changed(coder, second) == ["b.py"] and not selectors.has_changed(row(first))
    for attempt in ("mended\n", "mended again\n"):
        shop.run("task", "reopen", first, "--reason", "No")
        coder.task("claim", first)
        coder.commit({"a.py": attempt})
        commit = coder.task("review", first)["code"]["commit"]
        assert changed(coder, first) == ["a.py"]
        assert shop.git("show", f"{commit}:a.py") == attempt


@pytest.mark.parametrize("command", ["git merge -q --no-edit main", "git rebase -q main"])
def test_what_came_from_the_main_branch_is_not_the_tasks(shop, coder, command):
    task = coder.begin()
    coder.commit({"a.py": "a\n"})
    Agent(shop, "bystander", None, shop.repo).commit({"main.py": "m\n"})
    coder.sh(command)
    assert coder.task("review", task)["code"]["commit"] == coder.git("rev-parse", "HEAD")
    assert changed(coder, task) == ["a.py"]


def test_a_task_starts_from_the_code_that_it_needs(shop, coder, other):
    first = coder.hand_in({"a.py": "a\n"})
    commit = shop.json("task", "done", first)["code"]["commit"]
    second = shop.add_task("Second", "--needs", first)
    assert f"`git merge --no-edit {commit}`" in other.told("claim", second)
    assert len(other.take(second)) == 1 and other.take(second) == []
    other.commit({"b.py": "b\n"})
    other.task("review", second)
    assert (other.top / "a.py").exists() and changed(other, second) == ["b.py"]


def test_a_need_that_was_never_committed_can_be_had_too(shop, other):
    coder = Agent(shop, CODER, "coder", shop.repo)
    first = coder.begin()
    coder.sh("echo a > a.py")
    coder.check()
    coder.task("done", first)
    other.begin("Second", "--needs", first)
    assert (other.top / "a.py").read_text() == "a\n"
    assert coder.take(shop.add_task("Third", "--needs", first)) == []


@pytest.mark.parametrize("ending", ["release", "reopen"])
def test_whoever_takes_over_gets_the_earlier_commits(shop, coder, other, ending):
    task = coder.begin()
    coder.commit({"a.py": "a\n"})
    coder.task("release" if ending == "release" else "review", task)
    if ending == "reopen":
        shop.run("task", "reopen", task, "--reason", "No")
    other.take(task)
    other.commit({"b.py": "b\n"})
    assert other.task("review", task)["code"]["files"] == ["a.py", "b.py"]


def test_in_one_checkout_a_task_has_only_its_own_files(shop, together):
    coder, other, runner = together
    coder.sh("echo private > notes.txt && git add notes.txt")
    task = coder.begin()
    other.begin("Second")
    other.edit("other.py", "theirs\n")
    coder.edit("app.py", APP + "mine\n")
    coder.sh("echo made > by-shell.py")
    index, head = (shop.repo / ".git/index").read_bytes(), coder.git("rev-parse", "HEAD")
    code = coder.task("review", task)["code"]
    assert code["uncommitted"] and code["files"] == changed(coder, task) == [
        "app.py",
        "by-shell.py",
    ]
    assert runner.take(task) == [] and runner.check() == ""
    runner.task("done", task)
    assert (shop.repo / ".git/index").read_bytes() == index
    assert coder.git("rev-parse", "HEAD") == head


def test_a_team_in_one_worktree_need_not_commit(shop, coder):
    Agent(shop, OTHER_CODER, "coder", coder.top)
    task = coder.begin()
    coder.edit("app.py", "new\n")
    assert coder.task("review", task)["code"]["uncommitted"]


@pytest.mark.parametrize("has_git", [False, True])
def test_a_project_without_git_or_a_commit_works_and_its_proof_lapses(store, has_git):
    store = InProcess(store)
    shutil.rmtree(store.repo / ".git")
    if has_git:
        store.git("init", "-q")
    coder = Agent(store, CODER, "coder", store.repo)
    runner = Agent(store, RUNNER, "runner", store.repo)
    task = coder.begin()
    coder.edit("app.py", "good\n")
    assert coder.task("review", task)["code"]["commit"] is None
    assert runner.take(task) == [] and runner.check() == ""
    coder.sh("echo broken > app.py")
    assert "has changed since it passed: app.py" in runner.refusal("done", task)
    runner.check()
    assert runner.task("done", task)["proof"]["passed"]


@pytest.mark.parametrize("command", ["rebase", "merge"])
def test_half_of_a_rebase_or_merge_is_not_handed_in(shop, coder, command):
    task = coder.begin()
    coder.commit({"other.py": "mine\n"})
    coder.commit({"second.py": ""})
    coder.sh("cd ../shop && echo theirs > other.py && git commit -qam Theirs")
    coder.sh(f"git {command} main; echo both > other.py; git add -A")
    if command == "rebase":
        coder.commit({})
    coder.sh(coder.refusal("review", task).split("`")[-2])
    assert coder.task("review", task)["code"]["files"] == ["other.py", "second.py"]


def test_a_need_without_code_passes_on_the_code_that_it_needs(shop, coder, other):
    first = coder.hand_in({"a.py": "a\n"})
    decision = shop.add_task("Decide", "--needs", first)
    for task in (first, decision):
        shop.run("task", "done", task)
    other.begin("Use it", "--needs", decision)
    assert (other.top / "a.py").exists()


def test_a_need_that_was_picked_and_then_edited_is_not_merged_again(shop, other, coder):
    first = coder.hand_in({"a.py": "a\n"})
    shop.run("task", "done", first)
    other.git("cherry-pick", "-x", "w1")
    other.commit({"a.py": "edited\n"})
    assert other.take(shop.add_task("Use it", "--needs", first)) == []


def test_a_need_that_was_squashed_and_then_edited_is_not_merged_again(shop, other, coder):
    first = coder.begin()
    coder.commit({"a.py": "a\n"})
    coder.commit({"b.py": "b\n"})
    coder.task("review", first)
    shop.run("task", "done", first)
    other.sh("git merge -q --squash w1 && git commit -qm Squashed")
    other.commit({"a.py": "edited\n"})
    assert other.take(shop.add_task("Use it", "--needs", first)) == []


def test_an_author_is_told_when_its_edits_were_not_handed_in(coder):
    task = coder.begin()
    coder.edit("app.py", "new\n")
    coder.git("stash")
    assert "No code was handed in" in coder.told("review", task)


def test_only_other_content_makes_other_work_which_no_new_run_can_prove(coder, runner):
    task = coder.hand_in({"app.py": "new\n", "other.py": "new\n"})
    coder.sh("git reset -q HEAD~ && git commit -qm One app.py && git commit -qam Two")
    assert not selectors.has_changed(row(task))
    runner.take(task)
    runner.check()
    coder.commit({"app.py": "newer\n"})
    assert runner.refusal("done", task).endswith("hands it in again.")
