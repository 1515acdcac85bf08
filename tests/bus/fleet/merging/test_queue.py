"""What the queue merges, sends back and leaves waiting."""

import subprocess
from dataclasses import replace
from unittest import mock

import pytest

from bus import backends, context
from bus.code import history
from bus.fleet.merging import scratch, selectors, services
from bus.fleet.merging.queue import MergeQueue
from bus.models import Event, Task
from memory.access.actors import Actor
from memory.core import git
from memory.core.errors import AisquareError
from memory.models import Entry
from tests.bus.code.crew import Agent, row
from tests.bus.fleet.merging.shop import CHECK, write
from tests.inprocess import InProcess
from tests.world import CODER, OTHER_CODER, PLANNER


def status(task):
    return Task.objects.get(pk=task.pk).status


def test_a_plan_lands_in_order_and_what_fails_is_sent_back(shop):
    first = shop.add()
    second = shop.done({"second": ""}, needs=[shop.done({}, needs=[first])])
    shop.hand_in(first, {"app.txt": "two\n", "left": ""})
    clash, right = shop.done({"app.txt": "three\n"}), shop.done({"right": ""})
    after_clash, last = shop.done({"later": ""}, needs=[clash]), shop.done({"last": ""})
    assert set(selectors.unmerged(first.bus)) == {
        task.pk for task in (first, second, clash, right, after_clash, last)
    }

    merges = shop.merge(f"echo $PWD/the end; {CHECK}")

    assert [(task, merge.state) for task, merge in merges.items()] == [
        *((first, "merged"), (second, "merged"), (clash, "conflict"), (right, "failed")),
        *((last, "merged"), (after_clash, "waiting")),
    ]
    assert shop.files() == {"left", "second", "last"}
    assert (shop.repo / "app.txt").read_text() == "two\n"
    assert shop.git("status", "--porcelain") == ""
    assert (status(clash), status(right)) == ("todo", "todo")
    told = {event.task: event for event in Event.objects.filter(kind="task_reopened")}
    assert "conflicts with main in app.txt. Run `git merge main`" in told[clash].note
    assert told[right].note.endswith("exited with 1.\nIts output ends:\nthe end")
    assert told[right].speaker == "aisquare"
    assert selectors.unmerged(first.bus) == {
        after_clash.pk: f"It needs {clash.short_id}, which is not done."
    }
    assert shop.is_tidy()

    shop.hand_in(clash, {"app.txt": "three\n"})
    assert shop.states() == {clash: "merged", after_clash: "merged"}
    assert shop.states() == {}


def test_a_conflict_fails_no_decision_and_leaves_no_orders_in_memory(shop):
    world = InProcess(shop.world)
    coder = Agent.in_worktree(world, CODER, "coder", "refunds")
    task = world.add_task("Refunds")

    def memory():
        world.run("team", "distill")
        return dict(Entry.objects.exclude(kind="history").values_list("text", "status"))

    coder.take(task)
    world.run("note", "Refunds are in cents", "--kind", "decision", **coder.options)
    world.run("remember", "A refund is never partial", "--kind", "decision", **coder.options)
    coder.commit({"app.txt": "two\n"})
    coder.task("done", task)
    shop.commit({"app.txt": "three\n"})
    before = memory()
    assert [*shop.states().values()] == ["conflict"]
    assert memory() == before and set(before.values()) == {"active"}

    coder.take(task)
    coder.sh("git merge -q -X ours main")
    coder.task("done", task)
    assert [*shop.states().values()] == ["merged"]
    assert f"merged into main at {shop.head()[:8]}" in coder.told("show", task)

    world.run("task", "reopen", task, "--reason", "Partial refunds are needed")
    assert memory()["Refunds are in cents"] == memory()["A refund is never partial"] == "archived"
    assert "merged into" not in coder.told("show", task)


def test_a_broken_target_blames_nobody_and_takes_the_task_that_mends_it(shop):
    shop.commit({"bad": ""})
    tasks = [shop.done({name: ""}) for name in "ab"]
    runs = shop.world.home / "runs"
    queue = shop.queue(f"echo >> {runs}; {CHECK}")
    for _ in range(2):
        assert all("fails on main itself" in merge.reason for merge in queue.run())
    assert len(runs.read_text()) == 3
    assert list(map(status, tasks)) == ["done", "done"]
    assert Event.objects.filter(kind="note", to_role="planner").count() == 1

    mend = shop.done({"bad": None})
    assert [merge.task for merge in queue.run()] == [mend, *tasks]
    assert shop.files() == {"a", "b"}


@pytest.mark.parametrize("how", ["merge", "squash", "pick and change"])
def test_a_task_that_was_merged_by_hand_moves_nothing(shop, how):
    task = shop.done({"app.txt": "two\n"})
    shop.commit({"other": ""})
    if how == "merge":
        shop.git("merge", "--no-edit", task.code["commit"])
        assert selectors.unmerged(task.bus) == {}
    elif how == "squash":
        shop.commit({"app.txt": "two\n", "more": ""})
    else:
        shop.git("cherry-pick", task.code["commit"])
        shop.commit({"app.txt": "three\n"})
    head = shop.head()
    assert shop.states("false") == {task: "merged"}
    assert shop.head() == head


def test_a_task_that_is_reopened_after_merging_is_merged_again(shop):
    task = shop.done({"a": ""})
    shop.merge()
    shop.reopen(task)
    assert shop.states() == {}
    shop.hand_in(task, {"b": ""})
    assert shop.states() == {task: "merged"}
    assert shop.files() == {"a", "b"}


def test_a_task_that_is_reopened_during_its_check_is_left_alone(shop):
    task, head = shop.done({"a": ""}), shop.head()
    assert shop.states(report=shop.during_check(lambda: shop.reopen(task))) == {}
    assert shop.head() == head


def test_a_task_does_not_bring_in_anothers_unfinished_code(shop):
    below = shop.done({"bad": ""}, status="review")
    above = shop.done({"above": ""}, on=below)
    assert f"holds the code of {below.short_id}" in shop.merge()[above].reason

    shop.hand_in(below, {"bad": None, "good": ""}, on=above, status="review")
    assert shop.states() == {above: "waiting"}
    shop.move(below, "done")
    assert shop.states() == {below: "merged", above: "merged"}
    assert shop.files() == {"above", "good"}


def test_nor_a_rebased_copy_of_it(shop):
    below = shop.done({"below": ""})
    (own,) = history.commits(shop.queue().target.repository, below.code["commit"], "^main")
    Task.objects.update(code=below.code | {"patches": [own.patch]})
    shop.commit({"other": ""})
    shop.git("rebase", "main", cwd=shop.work)
    above = shop.done({"above": ""}, on="worktrees/work/HEAD")
    services.approve(shop.sit(), above, above.code["commit"])
    assert f"holds the code of {below.short_id}" in shop.merge(review=True)[above].reason


def test_the_planner_hears_that_the_plan_is_finished_once_it_is_merged(shop):
    ctx, task = shop.sit(PLANNER, "planner"), shop.done({"a": ""}, status="review")
    finished = Event.objects.filter(kind="plan_finished")
    with scratch.only_queue(shop.queue().target.repository):
        backends.of(ctx.bus).move_task(shop.sit(), task, "done")
    assert not finished.exists()
    shop.merge()
    assert finished.get().to_role == "planner"


def test_with_review_a_merge_waits_for_approval_of_that_very_commit(shop):
    task = shop.done({"a": ""})
    above = shop.done({"b": ""}, on=task)
    services.approve(shop.sit(), above, above.code["commit"])
    assert shop.states(review=True) == {task: "unapproved", above: "waiting"}

    seen = task.code["commit"]
    services.approve(shop.sit(), task, seen)
    shop.hand_in(task, {"a": "changed"}, on=task)
    assert shop.states(review=True)[task] == "unapproved"
    with pytest.raises(AisquareError, match="Read it again"):
        services.approve(shop.sit(), task, seen)

    services.approve(shop.sit(), task, task.code["commit"][:8])
    shop.reopen(task)
    shop.move(task, "done")
    assert not selectors.is_approved(task)
    services.approve(shop.sit(), task, task.code["commit"])
    assert shop.states(review=True) == {task: "merged", above: "merged"}


def test_a_commit_after_the_hand_in_ends_the_approval_and_is_never_left_out_in_silence(shop):
    author = Agent.in_worktree(world := InProcess(shop.world), CODER, "coder", "w1")
    task = row(author.hand_in({"a": "read"}))
    world.run("team", "approve", task.uid)
    shop.move(task, "done")
    author.commit({"a": "later"})
    reopen = f"aisquare task reopen {task.short_id}"
    merge = shop.merge(review=True)[task]
    assert merge.state == "unapproved" and reopen in merge.reason
    assert reopen in world.json("team", "approve", task.uid, code=1)["message"]
    merge = shop.merge()[task]
    assert merge.state == "merged" and reopen in merge.reason
    assert shop.git("show", "main:a") == "read"


def test_the_command_fails_unless_all_is_merged_or_awaits_approval(shop):
    def states(*flags, code):
        said = shop.world.json("team", "merge", "--check", CHECK, *flags, code=code)
        return [merge["state"] for merge in said["merges"]]

    shop.done({"bad": ""})
    assert states("--review", code=0) == ["unapproved"]
    assert states(code=1) == ["failed"]
    shop.commit({"bad": ""})
    shop.done({"a": ""})
    assert states(code=1) == ["waiting"]


def test_no_code_of_an_untrusted_teammate_runs_until_it_is_approved(shop):
    task = shop.done({"a": ""}, by="bo")
    elsewhere = shop.done({"b": ""}, commit="1" * 40)
    shop.done({"c": ""}, commit="--all")
    ran = shop.world.home / "ran"
    merges = shop.merge(f"touch {ran}")
    assert set(merges) == {task, elsewhere}
    assert merges[task].state == "unapproved"
    assert "11111111 is not here" in merges[elsewhere].reason
    assert not ran.exists()
    services.approve(shop.sit(), task, task.code["commit"])
    assert shop.states()[task] == "merged"


def test_uncommitted_work_is_left_for_the_person_to_commit(shop):
    task, head = shop.done({"a": ""}, uncommitted=True, shared=True), shop.head()
    Task.objects.update(checkout=str(shop.repo))
    write(shop.repo, {"a": ""})
    assert f"left uncommitted in {shop.repo}" in shop.merge()[task].reason
    assert (shop.head(), selectors.unmerged(task.bus)) == (head, {})
    write(shop.repo, {"a": None})
    assert f"commit {task.code['commit'][:12]} has a copy" in shop.merge()[task].reason
    head = shop.commit({"a": ""})
    assert (shop.states(), shop.head()) == ({task: "merged"}, head)


def test_only_the_machines_own_user_merges_or_approves(shop, place, monkeypatch):
    task = shop.done({"a": ""})
    others = (Actor("remote", "http"), replace(Actor(), user_id=2))
    for ctx in (shop.sit(CODER), *(context.at(actor, place) for actor in others)):
        for act in (MergeQueue, lambda ctx, _: services.approve(ctx, task, task.code["commit"])):
            with pytest.raises(AisquareError) as refusal:
                act(ctx, CHECK)
            assert refusal.value.code in ("not_allowed", "forbidden")
    monkeypatch.setenv("AISQUARE_FLEET_AGENT", "check")
    with pytest.raises(AisquareError, match="Only a person"):
        shop.queue()


def test_a_tasks_own_check_is_never_run(shop):
    task = shop.done({"a": ""})
    Task.objects.update(check_command=f"touch {shop.repo}/ran")
    assert shop.states() == {task: "merged"}
    assert not (shop.repo / "ran").exists()


def test_a_second_queue_is_refused(shop):
    queue = shop.queue()
    with scratch.only_queue(queue.target.repository), pytest.raises(AisquareError) as refusal:
        queue.run()
    assert refusal.value.code == "merge_running"


def test_a_check_has_the_included_files_and_the_setup_but_nothing_of_the_last_check(shop):
    shop.commit({".worktreeinclude": "local.env\n"})
    write(shop.repo, {"local.env": "", "other.env": ""})
    tasks = [shop.done({name: ""}) for name in "ab"]
    check = (
        "test -e local.env -a -e built -a ! -e other.env -a ! -e old.env && touch old.env && "
        "echo more > app.txt && git commit -qam litter && rm .git && chmod a-w ."
    )
    assert shop.states(check, setup="touch built") == dict.fromkeys(tasks, "merged")
    assert shop.git("show", "main:app.txt") == "one\n"
    assert shop.is_tidy()


def test_a_check_has_the_submodules(shop):
    library = shop.world.new_repo("library")
    shop.commit({"lib.txt": ""}, library)
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    shop.git("commit", "-qm", "Add lib")
    write(shop.repo, {"lib/lib.txt": "mine"})
    task = shop.done({"a": ""})
    assert shop.states("test -e lib/lib.txt") == {task: "merged"}
    assert (shop.repo / "lib/lib.txt").read_text() == "mine"
    assert shop.is_tidy()


def test_a_commit_that_a_submodule_lacks_waits_until_it_is_there(shop):
    library = shop.world.new_repo("library")
    shop.git("-c", "protocol.file.allow=always", "submodule", "add", library, "lib")
    shop.git("commit", "-qm", "Add lib")
    unpushed = shop.commit({"lib.txt": ""}, shop.repo / "lib")
    shop.git("checkout", "-q", "--detach", "main", cwd=shop.work)
    shop.git("update-index", "--cacheinfo", f"160000,{unpushed},lib", cwd=shop.work)
    shop.git("commit", "-qm", "Move lib", cwd=shop.work)
    moved = shop.git("rev-parse", "HEAD", cwd=shop.work).strip()
    task, said = shop.done({"a": ""}, on=moved), []
    assert shop.states(report=said.append) == {task: "waiting"}
    assert "If the task made a commit in one, push it" in said[-1]
    shop.git("push", "-q", "origin", "HEAD:refs/heads/topic", cwd=shop.repo / "lib")
    assert shop.states("test -e lib/lib.txt") == {task: "merged"}


def test_a_bare_repositorys_check_has_the_included_files_of_the_queues_checkout(shop, tmp_path):
    shop.commit({".worktreeinclude": "local.env\n"})
    shop.git("clone", "-q", "--bare", shop.repo, tmp_path / "bare")
    shop.git("worktree", "add", "-q", tmp_path / "main", "main", cwd=tmp_path / "bare")
    write(tmp_path / "main", {"local.env": "mine"})
    repository = git.find((tmp_path / "main").resolve())
    with scratch.worktree(repository, "main") as folder:
        scratch.complete_checkout(repository, folder)
        assert (folder / "local.env").read_text() == "mine"


def test_a_board_loads_no_task_to_learn_which_are_unmerged(shop):
    by_hand, waiting = shop.done({"a": ""}), shop.done({"b": ""})
    shop.git("merge", by_hand.code["commit"])
    bus = waiting.bus
    with mock.patch.object(Task, "from_db", side_effect=AssertionError("A task was loaded.")):
        assert selectors.unmerged(bus) == {waiting.pk: ""}


def test_git_needs_no_identity_and_runs_no_hook(shop, monkeypatch):
    task = shop.done({"a": ""})
    for name in ("pre-merge-commit", "post-checkout", "post-merge", "reference-transaction"):
        write(shop.repo, {f".git/hooks/{name}": f"#!/bin/sh\ntouch {shop.repo}/ran; exit 1"})
        (shop.repo / ".git/hooks" / name).chmod(0o755)
    write(shop.world.home, {".gitconfig": "[user]\nuseConfigOnly = true\n[merge]\nff = only\n"})
    for name in ("AUTHOR_NAME", "AUTHOR_EMAIL", "COMMITTER_NAME", "COMMITTER_EMAIL"):
        monkeypatch.delenv(f"GIT_{name}")
    monkeypatch.setenv("GIT_INDEX_FILE", str(shop.repo / ".git/index"))
    assert shop.states() == {task: "merged"}
    assert shop.git("log", "-1", "--format=%an %s") == f"aisquare Merge task {task}\n"
    assert shop.git("status", "--porcelain") == ""


def test_a_commit_that_cannot_be_signed_waits(shop):
    task = shop.done({"a": ""})
    write(shop.world.home, {".gitconfig": "[commit]\ngpgSign = true\n[gpg]\nprogram = false\n"})
    assert "failed to sign" in shop.merge()[task].reason
    assert (status(task), shop.files()) == ("done", set())


def test_a_task_does_not_bring_back_what_was_taken_off_the_target(shop):
    shop.commit({"secret": ""})
    task = shop.done({"a": ""})
    shop.git("reset", "--hard", "HEAD~")
    sent_back = shop.merge()[task]
    assert status(task) == "todo" and shop.files() == set()
    shop.git(*sent_back.reason.split("`")[1].split()[1:], cwd=shop.work)
    shop.git("branch", "rebased", cwd=shop.work)
    shop.hand_in(task, {"b": ""}, on="rebased")
    assert shop.states() == {task: "merged"} and shop.files() == {"a", "b"}


@pytest.mark.thorough
def test_a_task_does_not_bring_back_what_its_need_was_sent_back_for(shop):
    world = InProcess(shop.world)
    author = Agent.in_worktree(world, CODER, "coder", "w1")
    builder = Agent.in_worktree(world, OTHER_CODER, "coder", "w2")
    need = shop.add()
    author.take(need.uid)
    author.commit({"a": "a", "bad": "bad", "debug": "on"})
    author.task("done", need.uid)
    shop.commit({"app.txt": "two\n"})
    builder.git("merge", "main")
    task = shop.add(needs=[need])
    builder.take(task.uid)
    builder.commit({"b": "b"})
    shop.commit({"app.txt": "three\n"})

    assert shop.states() == {need: "failed"}
    assert f"It needs {need.short_id}, which was reopened" in builder.check()
    author.take(need.uid)
    author.sh("git rm -q debug && git commit -q --amend --no-edit && git rm -q bad")
    author.commit({})
    author.task("done", need.uid)
    builder.task("done", task.uid)
    reason = shop.merge("true")[task].reason
    assert f"which task {need.short_id} has since replaced" in reason and shop.files() == {"a"}

    assert builder.take(task.uid) == [""]
    builder.sh(reason.split("`")[1])
    builder.task("done", task.uid)
    assert shop.states() == {task: "merged"} and shop.files() == {"a", "b"}


def test_a_merge_that_was_undone_is_made_again_when_the_task_is_done_again(shop):
    task = shop.done({"a": ""})
    shop.merge()
    shop.git("reset", "--hard", "HEAD~")
    assert shop.states() == {}
    shop.reopen(task)
    ctx = shop.sit()
    backends.of(ctx.bus).move_task(ctx, task, "done", "")
    services.approve(ctx, task, task.code["commit"])
    assert shop.states() == {task: "merged"} and shop.files() == {"a"}
    assert shop.states() == {}


def test_a_renamed_target_is_named_and_its_tasks_still_show_as_unmerged(shop):
    shop.done({"a": ""})
    (queue := shop.queue()).run()
    task = shop.done({"b": ""})
    shop.git("branch", "-m", "trunk")
    assert selectors.unmerged(task.bus) == {task.pk: ""}
    with pytest.raises(AisquareError, match="The branch main is gone"):
        queue.run()


def test_commits_that_were_squashed_and_then_edited_count_as_merged(shop):
    task = shop.done({"app.txt": "two\n"})
    shop.hand_in(task, {"a": ""}, on=task)
    shop.commit({"app.txt": "two\n", "a": ""})
    head = shop.commit({"app.txt": "three\n"})
    assert shop.states("false") == {task: "merged"} and shop.head() == head


@pytest.mark.parametrize(
    "habit",
    [
        "git commit -q --amend -m Reworded",
        "git rebase -q origin",
        "git switch -q origin && git merge -q --squash main && git commit -qm All"
        " && git switch -q main && git reset -q --hard origin",
    ],
)
def test_a_rewritten_target_costs_a_task_one_rebase_and_no_commit(shop, habit):
    shop.git("switch", "-qc", "origin")
    shop.commit({"theirs": ""})
    shop.git("switch", "-q", "main")
    coder = Agent.in_worktree(InProcess(shop.world), CODER, "coder", "w1")

    def finish(uid, files):
        coder.take(uid)
        coder.sh(files)
        coder.task("done", uid)
        return row(uid)

    first = finish(shop.add().uid, "echo a > a && git add a && git commit -qm A")
    assert shop.states() == {first: "merged"}
    work = "echo b > b && git add b && git commit -qm B && git merge -q --no-edit main"
    second = finish(shop.add(needs=[first]).uid, work)
    subprocess.run(habit, shell=True, cwd=shop.repo, env=shop.world.env, check=True)
    finish(second.uid, shop.merge()[second].reason.split("`")[1])
    assert shop.states() == {second: "merged"} and shop.states() == {}
    subjects = shop.git("log", "--format=%s").splitlines()
    assert shop.files() >= {"a", "b"} and subjects.count("A") <= subjects.count("B") == 1
