"""What members can and cannot do to each other's work."""

import pytest
from django.http import HttpResponse
from django.test import RequestFactory

from memory.accounts import auditlog, auth, members, users
from memory.api import permissions
from memory.core.errors import AisquareError
from memory.histories import summaries
from memory.models import Entry
from memory.playbook.models import Evidence
from memory.web.decorators import project_view
from tests.memory.accounts.cast import OUTSIDER, api_for

REFUSED = (403, "not_allowed")


def act(client, action, uid):
    pk = Entry.objects.get(uid=uid).pk
    client.post(f"/admin/memory/entry/{pk}/act/", {"action": action, "confirmed": 1})
    return Entry.objects.filter(uid=uid).first()


def test_a_view_that_does_not_say_what_it_needs_is_refused(team):
    olga = users.named("olga")
    request = RequestFactory().post(
        "/", headers={"Authorization": f"Bearer {team.new_key('olga')}"}
    )
    request.user, request.resolver_match = olga, None
    request.auth = auth.presented_key(request)
    with auditlog.serving(members.viewer_of(olga), "api"):
        with pytest.raises(AisquareError, match="does not say who"):
            permissions.guarded(lambda request: "done")(request)
        assert project_view(lambda request, ctx: HttpResponse("done"))(request).status_code == 403


def test_one_session_name_is_a_session_for_each_user(team):
    wendy, adam = team.api("wendy").named("ci"), team.api("adam").named("ci")
    task = wendy.add("tasks", title="Ship")["id"]
    assert wendy.post(f"tasks/{task}/claim")["claimed_by"] == "api:ci~wendy"
    assert adam.error("POST", f"tasks/{task}/claim") == (409, "claim_lost")
    assert adam.named("api:ci~wendy").error("POST", f"tasks/{task}/done")[0] == 422
    assert adam.named(None).error("POST", "sessions/api:ci~wendy/end") == REFUSED
    assert wendy.get("sessions/ci")["id"] == "api:ci~wendy"
    assert wendy.named("api:ci~wendy").post(f"tasks/{task}/done")["status"] == "done"


def test_a_session_follows_its_user_out_of_a_project(team):
    wendy = team.api("wendy").named("ci")
    wendy.add("tasks", title="Ship")
    team.access("user", "update", "wendy", "--remove-project", ".", "--add-project", "other")
    assert wendy.add("tasks", title="Ship")["project_id"] != team.shop


def test_a_program_in_several_projects_is_given_no_guess(team):
    team.host.run("remember", "Third", cwd=(third := team.host.new_repo("third")))
    team.access("user", "update", OUTSIDER, "--add-project", ".", cwd=third)
    assert team.api(OUTSIDER).error("GET", "entries") == (422, "ambiguous_project")
    assert team.api(OUTSIDER).column("projects", "name") == ["other", "third"]


def test_nothing_reaches_into_another_project_by_id(team):
    task, entry = team.host.json("task", "add", "Ship"), team.host.json("remember", "Fridays")
    oscar = team.api(OUTSIDER)
    assert oscar.error("POST", "tasks", {"title": "Mine", "needs": [task["id"]]})[0] in (404, 422)
    assert oscar.error("POST", "entries", {"text": "Mine", "supersedes": entry["id"]})[0] == 404
    # A start that every id has would otherwise list them.
    assert oscar.error("GET", "entries/0") == (404, "not_found")


def test_a_hub_is_only_for_its_members(team, monkeypatch):
    team.host.run("task", "add", "On the hub")
    monkeypatch.setenv("AISQUARE_TEAM_HUB", str(team.folders["shop"]))
    assert team.api(OUTSIDER).column("tasks", "title") == []
    team.access("user", "update", OUTSIDER, "--add-project", "shop")
    assert team.api(OUTSIDER).column("tasks", "title", project="other") == ["On the hub"]


def test_the_text_of_anothers_local_entry_is_new_to_a_member(team):
    local = team.host.json("remember", "Fridays", "--local")["id"]
    assert team.api("wendy").add("entries", text="Fridays")["id"] != local
    assert team.host.json("context", "show", local)["local"]


def test_what_a_member_promotes_goes_to_their_own_pool(team):
    hosts = team.host.json("remember", "Mondays")["id"]
    own = team.api("wendy").add("entries", text="Fridays")["id"]
    for uid in (hosts, own):
        team.api("wendy").post(f"entries/{uid}/promote")
    assert sorted(team.api("wendy").column("entries", "pool")) == ["project", "user", "user"]
    assert [entry["id"] for entry in team.host.json("context", "list")] == [hosts]
    assert team.host.error("context", "show", own) == "not_found"


def test_pinning_and_policies_need_their_capabilities(team):
    note = team.host.json("remember", "Fridays")["id"]
    policy = team.host.json("rule", "add", "Never push", "--on-command", "git push*")["id"]
    wendy = team.browser("wendy")
    assert act(wendy, "pin", note).pinned
    for action in ("remove", "archive", "promote", "purge"):
        assert act(wendy, action, policy).revision == 1
    team.access("user", "update", "wendy", "--cap", "-pin")
    assert act(wendy, "unpin", note).pinned
    assert act(team.browser("adam"), "purge", policy) is None


def test_nobody_is_another_users_user(team):
    team.host.run("remember", "From the host")
    team.host.run("note", "Hello from the host")
    typed = {"text": "From wendy", "kind": "note", "project": team.shop}
    assert team.browser("wendy").post("/admin/memory/entry/add/", typed).status_code == 302

    def signatures(block):
        return [line for line in block.splitlines() if "From " in line or "Hello" in line]

    for line in signatures(team.api("rita").get("briefing", role="coder")["block"]):
        assert "teammate" in line and "user" not in line
    assert sorted(team.api("rita").column("entries", "author")) == ["owner", "wendy"]
    for block, own, other in [
        (team.host.json("context", "preview")["block"], "From the host", "From wendy"),
        (team.api("wendy").get("briefing")["block"], "From wendy", "From the host"),
    ]:
        assert [own in line for line in signatures(block) if "user" in line] == [True]
        assert any(other in line for line in signatures(block))


def test_the_hosts_own_token_still_works(team):
    token = team.host.json("serve", "--show-token")["token"]
    assert api_for(team.host, token).add("entries", text="Fridays")["author"] == "api:owner"


def test_the_hosts_diaries_are_shared_only_by_the_setting(team):
    team.host.run("remember", "Fixed the cart", "--kind", "diary")
    assert team.api("wendy").column("entries", "text", kind="diary") == []
    team.host.run("config", "set", "sync.diaries", "true")
    assert team.api("wendy").column("entries", "text", kind="diary") == ["Fixed the cart"]


def test_a_members_purge_erases_no_quote_elsewhere(team):
    said = "Tabs broke the Makefile again"
    rule = team.host.json("rule", "add", "Never use tabs")["id"]
    team.host.run("rule", "feedback", rule, "--helpful", "--reason", said)
    oscar = team.api(OUTSIDER)
    for how in ("purged", "withdrawn"):
        entry = oscar.add("entries", text=said)
        departures = [{"id": entry["id"], "how": how}]
        oscar.post("sync/push", {"project": entry["project_id"], "departures": departures})
        assert not Entry.objects.filter(uid=entry["id"]).exists()
        assert Evidence.objects.filter(reason=said).exists(), how


def test_a_summary_quotes_no_local_entry_of_another(team, monkeypatch):
    monkeypatch.setattr(summaries, "LIMIT_BYTES", 0)
    monkeypatch.setattr(summaries, "KEPT_BYTES", 0)
    wendy, history = team.api("wendy"), {"kind": "history", "tags": ["agent:coder"]}
    for text in ("First canary", "Second canary"):
        team.api("adam").add("entries", text=text, local=True, **history)
    added = [wendy.add("entries", text=text, **history) for text in ("Fixed it", "Shipped it")]
    act(team.browser("wendy"), "purge", added[1]["id"])
    seen = str(wendy.column("entries", "text", kind="history"))
    assert "Condensed" in seen and "canary" not in seen


def test_a_rename_leaves_anothers_private_page_alone(team):
    team.host.run("wiki", "new", "Guide", stdin="Deploy")
    team.host.run("wiki", "new", "Canary", stdin="See [[Guide]]")
    Entry.objects.filter(title="Canary").update(local=True)
    answer = team.api("wendy").post("pages/Guide/rename", {"title": "Manual"})
    assert "Canary" not in str(answer)
    assert Entry.objects.get(title="Canary").text == "See [[Guide]]"


def test_pages_offer_only_what_their_viewer_may_do(team):
    task = team.host.json("task", "add", "Ship")["id"]
    team.host.run("wiki", "new", "Guide", stdin="Deploy")
    offers = {"/": "New task", f"/board/task/{task}": "act-drop", "/wiki/Guide": "Verify"}
    for name, may in [("rita", False), ("wendy", True)]:
        client = team.browser(name)
        for path, offer in offers.items():
            reply = client.get(path, {"project": team.shop}, follow=True)
            assert (reply.status_code, offer in reply.text) == (200, may), (name, path)


@pytest.mark.parametrize(
    ("private", "shared"), [("--local", "--no-local"), ("--user", "--project")]
)
def test_what_an_entry_said_while_private_is_not_shared_with_it(team, private, shared):
    uid = team.host.json("remember", "Bo is slow, so plan a week", private)["id"]
    team.host.run("context", "edit", uid, "--text", "Plan a week")
    team.host.run("context", "edit", uid, shared)
    assert team.api("wendy").column(f"entries/{uid}/history", "text") == ["Plan a week"]
    page = team.browser("wendy").get(
        f"/admin/memory/entry/{Entry.objects.get(uid=uid).pk}/history/"
    )
    assert page.status_code == 200 and "is slow" not in page.text
    assert len(team.host.json("context", "history", uid)) == 3


def test_members_read_only_the_files_that_the_host_has_added_to_git(team):
    for name in ("cart.py", "draft.py"):
        (team.host.repo / name).write_text(f"def {name[:-3]}(): ...\n")
    team.host.git("add", "cart.py")
    assert team.host.json("snapshot", "find", "draft")["symbols"]
    wendy = team.api("wendy")
    assert wendy.get("snapshot/show?path=cart.py")["content"]
    assert wendy.error("GET", "snapshot/show?path=draft.py")[0] == 404
    assert "draft" not in str(wendy.get("snapshot/map"))


def test_the_hosts_clone_joins_a_remote_that_a_member_named_only_on_request(team):
    remote = "example.com/acme/payroll"
    named = team.api("wendy").post("sync/projects", {"name": "payroll", "remote": remote})["id"]
    clone = team.host.new_repo("payroll", f"https://{remote}.git")
    said = team.host.run("remember", "Salaries are paid on the 25th", cwd=clone)
    assert "project join" in said.stderr
    assert team.api("wendy").column("entries", "text", project=named) == []
    team.host.run("project", "join", named, "--yes", cwd=clone)
    assert team.host.json("project", "info", cwd=clone)["id"] == named
