"""The local and the remote backend give the same results for the same calls."""

import pytest

from bus import backends, context, events
from bus.local import LocalBackend
from bus.models import Task
from bus.remote.client.backend import RemoteBackend
from bus.tasks import plans
from bus.values import TaskPlan
from memory.core import credentials
from memory.core.errors import AisquareError

pytestmark = pytest.mark.machines


@pytest.fixture
def ana(team, monkeypatch):
    home = team.home("ana")
    monkeypatch.chdir(home.repo)
    return home


@pytest.mark.parametrize("kind", [LocalBackend, RemoteBackend])
def test_every_write_has_the_same_result(team, monkeypatch, kind):
    home = team.home("ana") if kind is RemoteBackend else team.offline_home()
    monkeypatch.chdir(home.repo)
    with home.opened():
        ctx = context.for_command()
        backend = backends.current(ctx.bus)
        assert type(backend) is kind
        assert backend.turn(ctx, on=True).is_on
        assert backend.claim_next(ctx) is None

        added = backend.add_task(ctx, TaskPlan("Wire auth"))
        repeat = backend.add_task(ctx, TaskPlan("Wire auth"))
        assert (added.created, repeat.created, repeat.task) == (True, False, added.task)
        task = backend.edit_task(ctx, added.task, TaskPlan(priority=3))
        assert task.priority == 3

        assert backend.claim_next(ctx, trusted_only=True) == task
        assert backend.claim(ctx, task).status == "doing"
        with pytest.raises(AisquareError) as refusal:
            backend.claim(ctx, task, once=True)
        assert refusal.value.code == "claim_lost"

        task = backend.reassign(ctx, task, "coder")
        assert (task.status, task.role) == ("todo", "coder")
        assert backend.send_note(ctx, "Use JWT", task=task).event.task == task
        assert backend.move_task(ctx, task, "block", "No key").blocked_reason == "No key"
        assert [event.kind.removeprefix("task_") for event in events.latest(ctx.bus, 20)] == [
            *("activate", "added", "edited", "claimed", "edited", "released", "note", "blocked")
        ]


def test_a_service_called_past_the_backend_leaves_a_mirror_unchanged(ana):
    with ana.opened():
        with pytest.raises(AssertionError, match="through its backend"):
            plans.add(context.for_command(), TaskPlan("Wire auth"))
        assert not Task.objects.exists()


def test_the_backend_follows_a_login_that_comes_and_goes(ana, monkeypatch):
    with ana.opened():
        bus = context.for_command().bus
        with monkeypatch.context() as patch:
            patch.setattr(credentials, "exist", lambda: False)
            assert type(backends.of(bus)) is RemoteBackend
            assert type(backends.current(bus)) is LocalBackend
        assert type(backends.current(bus)) is RemoteBackend
