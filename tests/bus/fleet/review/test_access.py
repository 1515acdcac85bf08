"""On a team server, members see only work that was handed in on it, and only the host approves."""

from datetime import timedelta

import pytest
from django.core.cache import cache
from django.utils import timezone

from aisquare_site.cli.resident import receipts
from bus.models import Event, Task
from memory.models import Receipt
from tests.bus.code.crew import Agent
from tests.memory.accounts.cast import HOST, OUTSIDER, Team
from tests.world import CODER


@pytest.fixture
def team(store):
    return Team(store)


@pytest.fixture
def task(team):
    team.host.git("commit", "-qm", "First", "--allow-empty")
    author = Agent.in_worktree(team.host, CODER, "coder", "work")
    return Task.objects.get(uid=author.hand_in({"cart.py": "canary = 1\n"}))


def test_who_may_read_comment_and_approve(team, task):
    def ask(name, action="", **data):
        client, path = team.browser(name), f"/review/{task.uid}{action}?project={team.shop}"
        return client.post(path, data) if action else client.get(path)

    read = ask("rita").text
    assert "canary = 1" in read
    assert not any(said in read for said in (task.checkout, "Send back", "Approve"))
    assert ask(OUTSIDER).status_code == 404
    assert ask("rita", "/send-back", note="No").status_code == 403
    assert ask("olga", "/approve", commit=task.code["commit"]).status_code == 403
    for comments in ("{", "[1]", '[{"path": "a"}]', '"x"'):
        assert ask("wendy", "/send-back", comments=comments).status_code == 400

    # A teammate's hand-in may name any commit of the host's repository.
    Task.objects.update(checkout="", code=task.code | {"by": "user:wendy"})
    assert "canary = 1" not in ask("wendy").text
    assert "canary = 1" in ask(HOST).text

    assert ask("wendy", "/send-back", note="No").status_code == 302
    assert Task.objects.get().status == "todo"


@pytest.mark.parametrize(
    ("path", "data"),
    [
        ("/review/{}/send-back", {"note": "Once"}),
        ("/board/do/note", {"text": "Once", "kind": "note"}),
    ],
)
def test_a_form_that_is_repeated_after_a_restart_acts_once(team, task, path, data):
    client, address = team.browser("wendy"), f"{path.format(task.uid)}?project={team.shop}"
    first = client.post(address, data | {"once": "a"})
    cache.clear()
    Receipt.objects.update(created_at=timezone.now() - timedelta(days=6))
    receipts.prune()
    again = client.post(address, data | {"once": "a"})
    assert (again.status_code, again.text) == (first.status_code, first.text)
    assert Event.objects.filter(note="Once").count() == 1
    client.post(address, data | {"once": "b"})
    assert Event.objects.filter(note="Once").count() == 2
