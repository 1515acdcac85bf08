"""Tasks, buses and sessions, and what sessions are sent."""

import pytest
from django.urls import reverse

from aisquare_site.agents.briefing import compose
from bus import team
from bus.models import Bus, Event, Session, Task
from bus.tasks import claims, plans
from bus.values import TaskPlan
from memory.entries import purges
from memory.models import Injection
from tests.memory.admin.desk import AGENT, PERSON, REMOTE, url


def last_event():
    return Event.objects.values_list("kind", "surface", "actor_kind").latest("seq")


def test_an_added_task_has_its_event_and_its_needs(desk):
    need = desk.add_task("Design the cart")
    form = desk.get(url(Task, "add"))
    desk.submit(form, title="Build the cart", role="coder", needs=need.short_id)
    task = Task.objects.latest("pk")
    assert (task.title, task.role, list(task.needs.all())) == ("Build the cart", "coder", [need])
    assert last_event() == ("task_added", "admin", "person")
    assert "there already" in desk.submit(form, title="build the cart").text
    assert "No task has the id" in desk.submit(form, title="Other", needs="zzzz").text
    assert Task.objects.count() == 2


def test_an_edit_leaves_alone_what_an_agent_changed_meanwhile(desk):
    need = desk.add_task("Design")
    task = desk.add_task("Build", detail="Two\nlines", needs=[need.uid])
    form = desk.get(url(task))
    plans.edit(desk.ctx(AGENT), task, TaskPlan(detail="Newer", needs=[]))
    claims.claim(desk.ctx(AGENT), task)
    stale = desk.submit(form, priority=5)
    assert "was changed meanwhile" in stale.text and "Saved" in desk.submit(stale).text
    task.refresh_from_db()
    assert (task.priority, task.detail, task.status) == (5, "Newer", "doing")
    assert not task.needs.exists()
    assert last_event() == ("task_edited", "admin", "person")


def test_a_cycle_is_a_form_error_and_needs_can_be_cleared(desk):
    first = desk.add_task("First")
    second = desk.add_task("Second", needs=[first.uid])
    assert "cycle" in desk.submit(desk.get(url(first)), title="New", needs=second.short_id).text
    assert Task.objects.get(pk=first.pk).title == "First"
    desk.submit(desk.get(url(second)), needs="")
    assert not second.needs.exists()


@pytest.mark.parametrize(
    ("action", "status", "kind"),
    [
        ("review", "review", "task_review"),
        ("done", "done", "task_done"),
        ("release", "todo", "task_released"),
        ("drop", "dropped", "task_dropped"),
        ("block", "blocked", "task_blocked"),
        ("reopen", "todo", "task_reopened"),
    ],
)
def test_a_move_has_its_event_and_tells_the_holder(desk, action, status, kind):
    task = claims.claim(desk.ctx(AGENT), desk.add_task("Build"))
    page = desk.act(action, task)
    if action in ("block", "reopen"):
        assert task.status == "doing"
        assert "required" in desk.submit(page).text
        desk.submit(page, reason="The build is red")
        assert Event.objects.latest("seq").note == "The build is red"
    assert Task.objects.get().status == status
    assert last_event() == (kind, "admin", "person")
    assert Event.objects.latest("seq").to_session == AGENT.session_id


def test_a_claim_does_not_take_what_an_agent_holds(desk):
    free, held = desk.add_task("Free"), claims.claim(desk.ctx(AGENT), desk.add_task("Held"))
    assert f"holds task {held.short_id}" in desk.act("claim", free, held).text
    assert (free.claimed_by, held.claimed_by) == ("cli", AGENT.session_id)


def test_a_bus_that_is_turned_off_refuses_moves_until_it_is_on(desk):
    task = desk.add_task("Build")
    desk.act("turn_off", bus := Bus.objects.get())
    assert last_event() == ("deactivate", "admin", "person")
    assert "was turned off" in desk.act("drop", task).text
    desk.act("turn_on", bus)
    assert "Dropped: 1 task" in desk.act("drop", task).text


def test_ending_a_session_gives_back_its_claims(desk):
    claims.claim(desk.ctx(AGENT), desk.add_task("Build"))
    desk.act("end", session := Session.objects.get())
    assert session.ended_at and Task.objects.get().status == "todo"
    assert last_event() == ("task_released", "admin", "person")
    assert desk.get(url(Session), live="no").rows == [session]


def test_the_preview_is_the_commands_and_writes_nothing(desk):
    desk.remember("Prices are cents")
    desk.remember("From its own file", source="claude-code", origin="CLAUDE.md")
    elsewhere = desk.remember("Posts are Markdown", place=desk.other_place())
    address = reverse("admin:briefing_preview")
    page = desk.get(address, role="coder", agent="claude-code")
    told = desk.world.json("context", "preview", "--role", "coder", "--agent", "claude-code")
    assert page.context["briefing"].text == told["block"]
    assert f"{len(told['block'].encode()):,} of at most 6,000 bytes, in shop" in page.text
    assert "Prices are cents" in page.text and "From its own file" not in page.text
    other = desk.get(address, project=elsewhere.project_id)
    assert "Posts are Markdown" in other.text and "Prices are cents" not in other.text
    assert not any(model.objects.exists() for model in (Injection, Session, Bus))


def test_what_a_session_was_sent_is_shown_in_bytes_and_item_by_item(desk):
    kept, gone = desk.remember("Prices are cents"), desk.remember("Soon purged")
    team.set_focus(desk.ctx(AGENT), "the cart")
    first = compose.briefing(desk.ctx(AGENT))
    compose.record(desk.ctx(AGENT), first, "session-start")
    team.send_note(desk.ctx(), "Hurry", to="coder")
    second = compose.delta(desk.ctx(AGENT))
    compose.record(desk.ctx(AGENT), second, "user-prompt-submit")
    purges.purge(PERSON, [gone])
    total = f"{len((first.text + second.text).encode()):,} bytes in 2 messages"
    assert total in desk.get(url(Session)).text
    listed = desk.get(url(Injection), session_id=AGENT.session_id)
    assert total in listed.text
    delta, start = (desk.get(url(row)).text for row in listed.rows)
    assert "Hurry" in delta and "Prices are cents" in start and f"{gone.short_id} (purged)" in start
    assert desk.get(url(Injection), q=kept.short_id).rows == listed.rows[1:]


def test_a_check_is_typed_changed_and_cleared(desk):
    desk.submit(desk.get(url(Task, "add")), title="Build", check_command="make")
    task = Task.objects.get()
    assert task.trusted_check == "make" and "check not run" in desk.get(url(task)).text
    for typed in ("make test", ""):
        desk.submit(desk.get(url(task)), check_command=typed)
        assert Task.objects.get().trusted_check == typed


def test_a_remote_check_is_approved_only_as_it_was_shown(desk):
    task = plans.add(desk.ctx(REMOTE), TaskPlan("Afar", check="make\n<b>test")).task
    desk.add_task("Local")
    desk.submit(desk.get(url(task)), priority=3)
    assert desk.get(url(Task), approval="awaited").rows == [task]
    asked = desk.act("approve", task)
    assert "make <b>test" in asked.text and task.trusted_check == ""
    plans.edit(desk.ctx(REMOTE), task, TaskPlan(check="make other"))
    assert "was changed meanwhile (check)" in desk.submit(asked).text
    assert "Approved: 1 task" in desk.submit(desk.act("approve", task)).text
    assert Task.objects.get(pk=task.pk).trusted_check == "make other"
    assert last_event() == ("task_approved", "admin", "person")


def test_a_finished_task_can_only_be_reopened(desk):
    task = desk.add_task("Wire auth")
    desk.act("done", task)
    for action in ("drop", "review", "block"):
        assert "Skipped 1 task" in desk.act(action, task, confirmed="yes", reason="Why").text
    assert task.status == "done"
    desk.act("reopen", task, confirmed="yes", reason="Why")
    assert task.status == "todo"
