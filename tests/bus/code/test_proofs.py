"""A check counts only on a tree that holds the work, and only while the work stays the same."""

import pytest

from bus.code import selectors
from tests.bus.code.conftest import APP
from tests.bus.code.crew import CHECK, Agent, row
from tests.world import CODER, RUNNER

WORK = {"app.py": APP.replace("line 1\n", "work\n")}


def test_a_check_in_the_main_checkout_does_not_prove_a_worktrees_code(shop, coder):
    shop.env["TMPDIR"] = str(shop.home)
    runner = Agent(shop, RUNNER, "runner", shop.repo)
    task = coder.hand_in(WORK)
    [step] = runner.task("claim", task)["steps"]
    assert "does not count" in (warning := runner.check()) and step["command"] in warning
    assert any(warning.strip() in one["text"] for one in shop.json("why", RUNNER)["sent"])
    said = runner.refusal("done", task)
    assert said.startswith("check_required") and step["command"] in said
    assert not row(task).check_runs.exists()
    runner.sh(step["command"])
    assert runner.check(f"{step['command']} && {CHECK}") == ""
    shop.git("worktree", "remove", step["command"].split()[-1])
    assert runner.task("done", task)["proof"]["commit"] == coder.git("rev-parse", "HEAD")
    assert runner.git("branch", "--show-current") == "main"


@pytest.mark.parametrize(
    ("command", "counts"),
    [
        ("git merge -q --no-edit w1", True),
        ("git cherry-pick w1", True),
        ("git merge -q --no-edit w1 && git checkout HEAD^ app.py && git commit -qm Undo", False),
        ("git switch -q --detach w1 && echo fix >> app.py", False),
        ("true", False),
    ],
)
def test_a_tree_holds_the_work_however_it_came_by_it(coder, runner, command, counts):
    task = coder.hand_in(WORK)
    runner.commit({"app.py": APP + "another change\n"})
    runner.task("claim", task)
    runner.sh(command)
    assert (runner.check() == "") == counts
    assert runner.task("done", task) if counts else "lacks" in runner.refusal("done", task)


@pytest.mark.parametrize(
    ("where", "command", "lapses"),
    [
        ("runner", "sed -i.log s/work/broken/ app.py", True),
        ("runner", "git checkout -q main -- app.py", True),
        ("runner", "chmod +x app.py", True),
        ("coder", "chmod +x app.py", True),
        ("coder", "chmod +x app.py && git commit -qam Mode", True),
        ("runner", "git switch -q --detach main", True),
        ("runner", "touch report.xml run.log app.py && echo x >> other.py", False),
        ("coder", "echo broken > app.py", True),
        ("coder", "echo x > more.py && git add -A && git commit -qm More", True),
        ("coder", "sed -i.log 's/work/ work/' app.py && git commit -qam W --amend", True),
        ("coder", "git -C ../shop commit -qm x --allow-empty && git rebase -q main", False),
        ("coder", "git switch -qc next main && echo x > app.py", False),
    ],
)
@pytest.mark.thorough
def test_proof_lapses_when_the_work_changes(coder, runner, where, command, lapses):
    task = coder.hand_in(WORK)
    runner.take(task)
    runner.check()
    {"coder": coder, "runner": runner}[where].sh(command)
    assert selectors.has_changed(row(task)) == (lapses and where == "coder")
    assert "changed since" in runner.refusal("done", task) if lapses else runner.task("done", task)


@pytest.mark.parametrize("is_reviewed", [True, False])
@pytest.mark.parametrize(
    ("command", "lapses"),
    [
        ("echo broken > app.py", True),
        ("git checkout -q app.py", True),
        ("rm new.py", True),
        ("echo x > other.py && git commit -qm Theirs other.py", False),
        ("git add -A && git commit -qm All", False),
        ("touch report.xml run.log", False),
    ],
)
@pytest.mark.thorough
def test_in_one_checkout_only_the_tasks_own_files_matter(together, is_reviewed, command, lapses):
    coder, other, runner = together
    task = coder.begin()
    other.begin("Second")
    coder.sh("echo work >> app.py")
    coder.edit("new.py", "new\n")
    if is_reviewed:
        coder.task("review", task)
    finisher = runner if is_reviewed else coder
    finisher.check()
    other.sh(command)
    if lapses:
        assert "has changed since it passed" in finisher.refusal("done", task)
    else:
        assert finisher.task("done", task)["proof"]["passed"]


def test_in_one_checkout_work_that_was_undone_cannot_be_proved(together):
    coder, _, runner = together
    task = coder.begin()
    coder.edit("app.py", "work\n")
    coder.task("review", task)
    coder.sh("git checkout -q app.py")
    assert "lacks the work" in runner.check()
    assert "lacks the work" in runner.refusal("done", task)


@pytest.mark.parametrize("command", ["true", "git config core.fileMode false"])
def test_a_change_of_mode_alone_is_work_that_a_tree_must_hold(coder, runner, command):
    task = coder.begin()
    coder.sh("chmod +x app.py && git commit -qam Mode")
    coder.task("review", task)
    runner.commit({"app.py": APP + "another change\n"})
    assert runner.task("claim", task)["steps"]
    assert "does not count" in runner.check()
    runner.sh(f"git merge -q --no-edit w1 && {command} && chmod +x other.py && echo >> other.py")
    assert runner.check() == ""
    assert runner.task("done", task)["proof"]["passed"]


@pytest.mark.parametrize("is_reviewed", [True, False])
@pytest.mark.parametrize(
    ("line", "meanwhile", "counts"),
    [
        (CHECK, "echo broken >> app.py", False),
        (f"cd . && {CHECK}", "echo broken >> app.py && git commit -qam Broken", False),
        (CHECK, "touch report.xml run.log", True),
        (f"make format && {CHECK}", "echo formatted >> app.py", True),
    ],
)
def test_a_change_while_the_check_runs_needs_another_run(
    together, is_reviewed, line, meanwhile, counts
):
    coder, other, runner = together
    task = coder.begin()
    coder.sh("echo work >> app.py")
    if is_reviewed:
        coder.task("review", task)
    finisher = runner if is_reviewed else coder
    finisher.start_check(line)
    other.sh(meanwhile)
    finisher.check(line)
    if not counts:
        assert "changed while it ran: app.py" in finisher.refusal("done", task)
        # A check that rewrites a file each time must be able to pass.
        finisher.start_check(line)
        finisher.sh("touch app.py")
        finisher.check(line)
    assert finisher.task("done", task)["proof"]["passed"]


def test_a_commit_keeps_the_proof_of_the_same_content(coder):
    task = coder.begin()
    coder.sh("echo work > app.py")
    coder.check()
    coder.commit({"app.py": "untested\n"})
    assert "has changed since it passed: app.py" in coder.refusal("done", task)
    coder.commit({"app.py": "work\n"})
    assert coder.task("done", task)["code"]["files"] == ["app.py"]


def test_a_command_that_fetches_the_work_after_the_check_proves_nothing(shop, coder, runner):
    task = coder.hand_in(WORK)
    [switch] = runner.take(task)
    assert "by itself" in runner.check(f"{CHECK} && {switch}")
    runner.check(f"cd {shop.new_repo('elsewhere')} && {CHECK}")
    assert "check_required" in runner.refusal("done", task)
    assert runner.check(f"{CHECK} && make lint") == ""
    runner.task("done", task)


def test_the_installed_command_and_its_hooks_tell_the_same_story(world):
    coder = Agent.in_worktree(world, CODER, "coder", "w1")
    runner = Agent.in_worktree(world, RUNNER, "runner", "w2")
    task = coder.hand_in(WORK)
    assert "does not count" in runner.check()
    runner.take(task)
    assert runner.check() == ""
    assert runner.task("done", task)["proof"]["commit"] == coder.git("rev-parse", "HEAD")


def test_a_hook_that_sees_no_check_runs_no_git(coder, monkeypatch):
    coder.begin()
    monkeypatch.setattr("memory.core.git.GitRepository.run", lambda *_: pytest.fail("git ran"))
    assert coder.check("make docs") == ""


@pytest.mark.parametrize("attributes", ["text eol=crlf", "filter=case", "text=auto"])
def test_a_proof_outlasts_the_commit_of_a_file_that_git_converts(shop, coder, runner, attributes):
    coder.commit({"a.txt": "one\r\n" if "auto" in attributes else "one\n"})
    shop.git("config", "--global", "filter.case.clean", "tr A-Z a-z")
    shop.git("config", "--global", "filter.case.smudge", "tr a-z A-Z")
    (shop.repo / ".git/info").mkdir(exist_ok=True)
    (shop.repo / ".git/info/attributes").write_text(f"*.txt {attributes}\n")
    task = coder.begin()
    coder.edit("a.txt", "ONE\r\nTWO\r\n")
    coder.sh("true")
    assert coder.check() == ""
    coder.commit({})
    assert coder.task("done", task)["proof"]["passed"]
    assert not selectors.has_changed(row(task))
