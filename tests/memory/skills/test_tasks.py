"""Skills on the bus."""

from datetime import timedelta

import pytest
from django.utils import timezone

from bus.models import Session, Task
from tests.world import CODER, OTHER_CODER, inside

ROLE = {"AISQUARE_ROLE": "coder"}


def test_a_claim_names_the_skills_that_fit_and_no_others(cli, folder):
    cli.run("skill", "add", folder())
    cli.run("skill", "add", folder("invoices", "Render PDF receipts. Use it to add a tax line"))
    for title, names in {
        "Deploying 2.1": ["deploy-web"],
        "Cut a release candidate for staging today": ["deploy-web"],
        "Fix the PDF": ["invoices"],
        "Fix the flaky login test": ["flaky-tests"],
        "Add tests for the cart": [],
        "Write tests": [],
        "Add a line to the file about use of colours": [],
        "?!": [],
    }.items():
        task = cli.json("task", "add", title)["id"]
        assert [one["name"] for one in cli.json("task", "claim", task)["skills"]] == names, title
    cli.run("task", "add", "Deploy it")
    assert "- deploy-web (user, low confidence) Release" in cli.run("task", "next", "--claim")


@pytest.fixture
def stop(cli, folder):
    """Two idle coders with waiters, the second of which earned a skill; gives the stop hook."""

    def stops(session):
        return cli.run("hook", "stop", stdin={"session_id": session, "cwd": str(cli.world.repo)})

    for session in (CODER, OTHER_CODER):
        cli.hook("session-start", session, env=ROLE, source="startup")
    cli.run("skill", "add", folder(), env=inside(OTHER_CODER))
    for session in (CODER, OTHER_CODER):
        assert not stops(session)
    Session.objects.update(waiter="waiting")
    return stops


def test_the_earner_is_offered_the_task_first_and_then_the_others(cli, stop):
    cli.run("task", "add", "Deploy the shop")
    assert not stop(CODER)
    assert "Deploy the shop" in stop(OTHER_CODER)
    while stop(OTHER_CODER):
        pass
    assert "Deploy the shop" in stop(CODER)


def test_the_others_take_other_work_meanwhile(cli, stop):
    for title in ("Deploy the shop", "Tidy the cart"):
        cli.run("task", "add", title)
    assert "Tidy the cart" in stop(CODER)


@pytest.mark.parametrize(
    "change",
    [
        lambda: Task.objects.update(updated_at=timezone.now() - timedelta(seconds=11)),
        lambda: Session.objects.filter(pk=OTHER_CODER).update(is_idle=False),
        lambda: Session.objects.filter(pk=OTHER_CODER).update(role="runner"),
        lambda: Session.objects.filter(pk=OTHER_CODER).update(waiter=""),
        lambda: Session.objects.filter(pk=CODER).update(waiter=""),
    ],
)
def test_nobody_stands_back_in_vain(cli, stop, change):
    cli.run("task", "add", "Deploy the shop")
    change()
    assert "Deploy the shop" in stop(CODER)
