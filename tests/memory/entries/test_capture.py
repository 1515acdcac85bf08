from datetime import timedelta

import pytest
from django.utils import timezone

from memory.entries import retention
from memory.models import Entry, Pause, Prompt
from memory.projects import capture
from tests.world import CODER, OTHER_CODER, RUNNER, inside


def recorded():
    prompts = {prompt.text.removeprefix("Asked: ") for prompt in Prompt.objects.all()}
    assert prompts == {entry.text for entry in Entry.objects.all()}
    return prompts


@pytest.mark.parametrize("off, on", [("pause", "resume"), ("stop", "start"), ("pause", "start")])
@pytest.mark.parametrize(
    "where, kept",
    [
        ((), set()),
        (("--project",), {"elsewhere"}),
        (("--session", CODER[:8]), {"neighbour", "elsewhere"}),
    ],
)
def test_a_switch_reaches_what_it_names(asq, off, on, where, kept):
    other = asq.world.new_repo("other")
    asq.hook("session-start")
    assert not asq("capture", off, *where)["capturing"]
    asq.turn("mine", "a.py")
    asq.turn("neighbour", "a.py", session=OTHER_CODER)
    asq.turn("elsewhere", "a.py", session=RUNNER, cwd=other)
    assert recorded() == kept
    assert asq("capture", on, *where)["state"] == "on"
    asq.turn("later", "b.py")
    assert recorded() == kept | {"later"}
    assert Entry.objects.get(text="later").files == ["b.py"]


def test_stop_is_the_setting_and_resume_does_not_undo_it(asq):
    asq("capture", "stop")
    assert asq("config", "list")["capture"]["enabled"] is False
    assert asq("capture", "resume")["state"] == "stopped"
    assert "until `aisquare capture start`" in asq.text("capture", "status")
    assert asq("remember", "On purpose", "--action", "noted")["created"]
    asq("config", "set", "capture.enabled", "true")
    assert asq("capture", "status")["capturing"]


def test_what_happened_during_a_stop_stays_out_after_the_start(asq):
    project, meanwhile = asq("capture", "stop")["project_id"], timezone.now()
    asq("capture", "start")
    assert capture.is_on(project) and not capture.was_on(meanwhile, project)


def test_a_timed_pause_ends_by_itself_and_still_covers_its_time(asq):
    project = asq("capture", "pause", "--for", "2h")["project_id"]
    now, hour = timezone.now(), timedelta(hours=1)
    assert [capture.was_on(now + hour * n, project) for n in (-1, 1, 3)] == [True, False, True]
    assert asq.error("capture", "pause", "--for", "0m") == "invalid_value"


def test_an_agent_undoes_its_own_pause_but_not_a_persons(asq):
    asq.hook("session-start")
    agent = {"env": inside(CODER)}
    assert asq.error("capture", "pause", "--session") == "missing_session"
    assert not asq("capture", "pause", "--session", **agent)["capturing"]
    assert asq("capture", "resume", "--session", **agent)["capturing"]
    asq("capture", "pause")
    asq("capture", "pause", "--for", "1s", **agent)
    assert asq.error("capture", "resume", **agent) == "not_allowed"
    assert Pause.objects.filter(ends_at=None).count() == 1
    asq("capture", "stop")
    assert asq.error("capture", "start", **agent) == "not_allowed"


def test_retention_erases_only_what_was_recorded_by_itself(asq):
    for said in ("zebrafish", "pinned", "tagged"):
        asq.turn(said, "a.py")
    asq("context", "edit", Entry.objects.get(text="pinned").uid, "--pin")
    asq("context", "edit", Entry.objects.get(text="tagged").uid, "--add-tag", "keep")
    asq("remember", "logged", "--action", "deployed")
    for model in (Entry, Prompt):
        model.objects.update(created_at=timezone.now() - timedelta(31))
    asq.turn("fresh", "a.py")
    assert not retention.is_due()
    for key in (retention.PROMPTS, retention.ACTIVITY):
        asq("config", "set", key, 30)
    assert asq.world.files_holding("zebrafish")
    asq.world.run("worker", "--drain")
    assert asq.listed("--kind", "all") == ["pinned", "tagged", "logged", "fresh"]
    assert [prompt["text"] for prompt in asq("log")] == ["Asked: fresh"]
    assert asq.world.files_holding("zebrafish") == []
