import shutil
import subprocess
import sys
from subprocess import PIPE

import pytest

from aisquare_site.transfer.importers import report
from bus.models import Event, Task
from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.entries import purges
from memory.models import Entry, Project, Prompt
from memory.projects import places
from tests.aisquare_site.transfer.importers import stores
from tests.aisquare_site.transfer.importers.stores import OLD_PROJECT, WHEN, uid
from tests.world import CODER

WRITER = """
import sqlite3, sys
store = sqlite3.connect(sys.argv[1])
store.executescript("PRAGMA journal_mode = WAL; UPDATE entry SET text = 'In the log'")
print(flush=True)
sys.stdin.read()
store.close()
"""


def task(number, title, status="todo", **fields):
    key = title.lower().replace(" ", "-")
    row = {"id": uid("tsk", number), "project_id": OLD_PROJECT, "key": key, "title": title}
    return row | {"status": status, "created_at": WHEN, "updated_at": WHEN} | fields


def event(number, kind, text, **fields):
    row = {"seq": number, "id": uid("evt", number), "project_id": OLD_PROJECT}
    return row | {"kind": kind, "text": text, "created_at": WHEN} | fields


TEAM = {
    "prompt": [{"id": uid("prm", 1), "project_id": OLD_PROJECT, "text": "plan the login"}],
    "team_session": [{"id": CODER, "project_id": OLD_PROJECT, "role": "coder"}],
    "team_task": [
        task(1, "Wire auth", "review", claimed_by=CODER, claim_expires_at="2999-01-01T00:00:00Z"),
        task(2, "Ship it", needs=f'["{uid("tsk", 1)}", "{uid("tsk", 3)}"]'),
        task(3, "Rewrite", "dropped"),
        task(4, "Pay", "blocked"),
    ],
    "team_event": [
        event(1, "task_blocked", "Pay — no keys", task_id=uid("tsk", 4), session_id=CODER),
        event(2, "decision", "JWT it is"),
        event(3, "signal", "of a later version"),
    ],
}


def test_init_takes_over_once_and_old_ids_keep_working(cold):
    old = stores.old_home(cold.data, cold.repo, **TEAM)
    before = old.read_bytes()
    assert "aisquare import" in cold.run("init", "--no-onboard").stdout
    cold.database.unlink()
    assert cold.json("init", "-y", "--no-onboard")["project"]["id"] == OLD_PROJECT
    assert cold.json("context", "show", uid("ctx", 0))["tags"] == ["ops"]
    assert cold.json("task", "next") is None
    assert "JWT it is" in cold.json("recall", "JWT")["output"]
    assert "aisquare-cli" not in cold.run("init", "-y", "--no-onboard").stdout
    assert old.read_bytes() == before


def test_tasks_follow_the_source_until_they_change_here(bring, home, store):
    old = stores.old_home(home / "old", store.repo, **TEAM)
    skipped = [line.reason for line in bring(old).lines if line.action == "skipped"]
    assert skipped == ["there are no events of kind signal here"]
    assert Task.objects.get(title="Wire auth").live_holder() == ""
    assert Task.objects.get(title="Pay").blocked_reason == "no keys"
    assert [need.title for need in Task.objects.get(title="Ship it").needs.all()] == ["Wire auth"]
    assert [(e.seq, e.speaker, e.text) for e in Event.objects.order_by("seq")] == [
        (1, "agent bbbbbbbb coder", "Pay — no keys"),
        (2, "user", "JWT it is"),
    ]
    Task.objects.filter(title="Pay").update(status="todo")
    purges.purge(Actor(), [Prompt.objects.get()])
    stores.execute(old, "UPDATE team_task SET status = 'done' WHERE key IN ('pay', 'ship-it')")
    told = {line.label: line.reason or line.action for line in bring(old).lines}
    assert (told["Pay"], told["Ship it"]) == (report.CHANGED_TWICE, "updated")
    assert told["plan the login"] == report.PURGED_HERE


def test_an_agent_brings_in_nothing_as_the_user(bring, home, store):
    bring(stores.old_home(home / "old", store.repo, **TEAM), Actor(ActorKind.AGENT, agent="codex"))
    assert not Prompt.objects.exists()
    assert (
        {e.actor_kind for e in Event.objects.all()}
        == {Entry.objects.get().author_kind}
        == {"agent"}
    )


def test_worktrees_become_one_project_and_a_gone_folder_is_found_when_it_returns(
    bring, home, store
):
    store.git("worktree", "add", "-q", home / "tree")
    roots = {OLD_PROJECT: store.repo, "prj_" + "b" * 24: home / "tree", "prj_c": home / "blog"}
    entries = [{"id": key, "project_id": key, "text": f"In {key}"} for key in roots]
    rows = [{"id": key, "root": str(root)} for key, root in roots.items()]
    done = bring(stores.old_home(home / "old", None, project=rows, entry=entries))
    assert Project.objects.count() == 2 and "blog is gone" in done.warnings[0]
    assert places.locate(home / "tree").project.entry_set.count() == 2
    assert places.locate(store.new_repo("blog")).project.entry_set.get().text == "In prj_c"


@pytest.mark.parametrize("state", ["closed", "open", "abandoned"])
def test_a_write_ahead_log_is_read_and_the_folder_gains_no_file(bring, home, store, state):
    old = stores.old_home(home / "old", store.repo)
    with subprocess.Popen([sys.executable, "-c", WRITER, old], stdin=PIPE, stdout=PIPE) as writer:
        writer.stdout.readline()
        if state == "closed":
            writer.communicate()
        elif state == "abandoned":
            shutil.copytree(old.parent, home / "copy", ignore=shutil.ignore_patterns("*-shm"))
            old = home / "copy/context.db"
        before = stores.snapshot(old.parent)
        old.parent.chmod(0o500)
        try:
            bring(old.parent)
        finally:
            old.parent.chmod(0o700)
        assert stores.snapshot(old.parent) == before
    assert Entry.objects.get().text == "In the log"


def test_a_damaged_store_is_refused_with_the_list_of_formats(bring, home, store):
    old = stores.old_home(home / "old", store.repo, texts=[f"Fact {n}" for n in range(500)])
    old.write_bytes(old.read_bytes()[:9_000])
    with pytest.raises(AisquareError, match=r"damaged.*memosq.*cass-memory"):
        bring(old.parent)
    assert not Entry.objects.exists()
