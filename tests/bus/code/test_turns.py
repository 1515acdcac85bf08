"""Who hears of a reopened task, and of the end of the plan."""

from bus import context, signals
from bus.models import Session
from bus.tasks import endings
from memory.store.transactions import writing
from tests.bus.code.crew import Agent
from tests.world import PLANNER


def test_a_reopened_task_goes_first_to_its_author(shop, coder, other):
    task = coder.hand_in({"a.py": "a\n"})
    assert coder.stop() == other.stop() == ""
    Session.objects.filter(role="coder").update(waiter="armed")
    shop.run("task", "reopen", task, "--reason", "It fails")
    assert other.stop() == "" and other.task("next", "--claim") is None
    shop.add_task("Urgent", "--priority", "5")
    assert coder.task("next")["id"] == task
    assert "Refunds" in coder.stop()


def test_a_reopened_task_does_not_wait_for_a_busy_author(shop, coder, other):
    task = coder.hand_in({"a.py": "a\n"})
    coder.begin("Second")
    shop.run("task", "reopen", task, "--reason", "It fails")
    assert "Refunds" in other.stop()
    assert "git merge" in other.told("next", "--claim")


def test_the_planner_hears_once_that_the_plan_is_finished(shop):
    planner = Agent(shop, PLANNER, "planner", shop.repo)
    first, second, third = (shop.add_task(title) for title in "ABC")
    shop.run("task", "done", first)
    shop.run("task", "done", second)
    assert planner.stop() == ""
    shop.run("task", "drop", third)
    assert "finished the plan: 2 tasks done" in planner.stop()
    assert "finished the plan" not in shop.start("newcomer")
    shop.run("task", "drop", shop.add_task("D"))
    assert planner.stop() == ""
    shop.run("task", "done", shop.add_task("E"))
    assert "1 task done" in planner.stop()


def test_under_a_merge_queue_finished_means_merged(shop):
    def queue(**_):
        return ["a task"]

    planner = Agent(shop, PLANNER, "planner", shop.repo)
    signals.unmerged_requested.connect(queue)
    shop.run("task", "done", shop.add_task("A"))
    signals.unmerged_requested.disconnect(queue)
    assert planner.stop() == ""
    with writing():
        endings.announce(context.of_session(Session.objects.get(pk=PLANNER), "cli"))
    assert shop.json("team", "log")[-1]["kind"] == "team.plan_finished"
