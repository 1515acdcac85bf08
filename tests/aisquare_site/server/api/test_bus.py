import pytest

from tests.aisquare_site.server.api.calling import without
from tests.bus.code.crew import Agent
from tests.world import CODER, inside


def task_path(api, title="Wire auth", **fields):
    return f"tasks/{api.add('tasks', title=title, **fields)['id']}"


def test_a_task_goes_through_review_and_back_to_done(api):
    coder, runner = api.named("coder-1"), api.named("runner-1")
    path = task_path(api, role="coder", detail="JWT")
    assert coder.post("tasks/next", {"role": "coder"})["claimed_by"] == "api:coder-1"
    assert coder.post(f"{path}/review", {"note": "Run the tests"})["status"] == "review"
    assert runner.post("tasks/next", {"status": "review"})["claimed_by"] == "api:runner-1"
    assert runner.error("POST", f"{path}/reopen") == (422, "invalid_value")
    assert runner.post(f"{path}/reopen", {"reason": "Login gives 500"})["status"] == "todo"
    assert "Login gives 500" in coder.post(f"{path}/claim")["feedback"][-1]["payload"]["text"]
    assert coder.post(f"{path}/done")["status"] == "done"
    assert api.get(path) == api.world.json("task", "show", path[-8:])
    assert api.get("tasks")["items"] == api.world.json("task", "list")


def test_a_caller_is_told_the_commit_to_check_and_records_no_code_of_ours(api):
    world, path = api.world, task_path(api)
    world.git("worktree", "add", "-q", world.home / "w1")
    coder = Agent(world, CODER, "coder", world.home / "w1")
    coder.task("claim", path[-8:])
    commit = coder.commit({"a.py": "a\n"})
    coder.task("review", path[-8:])
    claimed = api.post(f"{path}/claim")
    assert (claimed["code"]["commit"], claimed["code"]["files"]) == (commit, ["a.py"])
    assert [step["command"] for step in claimed["steps"]] == [f"git switch --detach {commit}"]
    api.post(f"{path}/reopen", {"reason": "No"})
    assert commit in api.post(f"{path}/claim")["steps"][0]["command"]
    assert api.post(f"{path}/review")["code"] is None


def test_a_task_is_released_blocked_and_dropped(api):
    path = task_path(api)
    api.post(f"{path}/claim")
    assert api.post(f"{path}/release")["claimed_by"] is None
    assert api.post(f"{path}/block", {"reason": "No key"})["blocked_reason"] == "No key"
    assert api.post(f"{path}/drop")["status"] == "dropped"
    assert api.error("POST", f"{path}/claim") == (409, "invalid_state")


@pytest.mark.parametrize("body", [None, b"", b" \r\n", b"null", b"{}", b"\xef\xbb\xbf{}"])
def test_a_body_that_says_nothing_is_no_body(api, body):
    assert api.post(f"{task_path(api)}/claim", body)["status"] == "doing"


def test_only_the_holder_finishes_unless_forced_on_the_record(api):
    path, first, second = task_path(api), api.named("a"), api.named("b")
    assert second.error("POST", f"{path}/done") == (409, "invalid_state")
    assert first.post(f"{path}/claim")["id"] == first.post(f"{path}/claim")["id"]
    assert second.error("POST", f"{path}/claim") == (409, "claim_lost")
    assert second.error("POST", f"{path}/done") == (409, "claim_lost")
    second.post(f"{path}/done", {"force": True})
    assert api.get(path)["history"][-1]["payload"]["forced"]


def test_callers_without_a_name_cannot_both_win(api):
    path = task_path(api)
    assert api.post(f"{path}/claim")["claimed_by"] == "api:owner"
    assert api.error("POST", f"{path}/claim") == (409, "claim_lost")
    assert api.post(f"{path}/done")["status"] == "done"


def test_a_session_is_named_in_a_header_the_query_or_the_body(api):
    path = f"{task_path(api)}/claim"
    assert api.post(path, {"session": "w1"})["claimed_by"] == "api:w1"
    assert api.post(path, session="api:w1")["claimed_by"] == "api:w1"
    assert api.named("w1").post(path)["claimed_by"] == "api:w1"
    assert api.named("w1").error("POST", path, session="w2") == (422, "invalid_value")
    for name in ("mcp:desktop", "a b", "x" * 65, "w1\n", "api:"):
        assert api.error("POST", path, {"session": name}) == (422, "invalid_value")


def test_a_key_never_acts_as_a_local_session(api):
    api.world.start(CODER, "coder")
    path = task_path(api)
    api.world.run("task", "claim", path[-8:], "--as", CODER)
    assert api.named(CODER).error("POST", f"{path}/done") == (409, "claim_lost")
    assert api.get(f"sessions/{CODER[:8]}")["role"] == "coder"
    assert api.error("PATCH", f"sessions/{CODER}", {"role": "x"}) == (403, "not_allowed")
    assert api.error("POST", f"sessions/{CODER}/end") == (403, "not_allowed")


def test_the_queue_follows_priority_and_needs(api):
    assert api.post("tasks/next") is None
    first = api.add("tasks", title="First")["id"]
    second = task_path(api, "Second", priority=5, needs=[first[-8:]])
    assert api.get("tasks/next")["id"] == api.post("tasks/next", {"claim": False})["id"] == first
    assert api.error("PATCH", f"tasks/{first}", {"needs": [second[-8:]]}) == (422, "invalid_needs")
    assert api.patch(second, needs=[], role="qa")["needs"] == []
    assert api.named("w").post("tasks/next")["title"] == "Second"
    assert api.column("tasks", "title", status="todo") == ["First"]
    assert api.column("tasks", "title", role="QA", claimed_by="api:w") == ["Second"]
    assert api.column("tasks", "title", order="newest") == ["Second", "First"]


def test_the_same_title_or_key_is_the_same_task(api):
    uid = api.add("tasks", title="Support C++", key="cpp")["id"]
    assert api.post("tasks", {"title": "support  c++"})["id"] == uid
    assert api.post("tasks", {"title": "Other", "key": "cpp"})["created"] is False
    assert api.add("tasks", title="Support C++", again=True)["id"] != uid


def test_a_session_registers_changes_ends_and_returns(api):
    assert api.add("sessions", name="ci", role="runner")["id"] == "api:ci"
    changed = api.patch("sessions/ci", focus="the build", state="attention")
    assert (changed["role"], changed["focus"]) == ("runner", "the build")
    [on_board] = api.world.json("board")["sessions"]
    assert api.get("sessions")["items"] == [changed] and changed.items() <= on_board.items()
    assert api.column("events", "kind") == ["team.focus", "team.attention"]
    assert api.column("sessions", "id", state="attention", role="Runner") == ["api:ci"]
    assert api.error("PATCH", "sessions/ci", {"state": "asleep"}) == (422, "invalid_value")
    assert api.error("PATCH", "sessions/api:c", {}) == (404, "not_found")
    assert api.named("other").error("POST", "sessions/ci/end") == (403, "not_allowed")

    path = task_path(api.named("ci"))
    lease = api.named("ci").post(f"{path}/claim")["claim_expires_at"]
    api.patch("sessions/ci")
    assert api.get(path)["claim_expires_at"] > lease
    ended = api.post("sessions/api:ci/end")
    assert ended["ended_at"] and ended == api.call("DELETE", "sessions/ci")
    assert (api.get(path)["status"], api.get("sessions", live=1)["count"]) == ("todo", 0)
    back = api.named("ci").post("sessions")
    assert (back["ended_at"], back["state"], back["role"]) == (None, "working", "runner")


def test_a_session_keeps_its_role_on_another_projects_bus(api):
    blog = api.world.json("remember", "x", cwd=api.world.new_repo("blog"))["project_id"]
    api.add("sessions", name="ci", role="runner")
    api.named("ci").post("tasks", {"title": "There"}, project="blog", expect=201)
    assert api.get("tasks")["count"] == 0
    moved = api.patch("sessions/ci", focus="posts")
    assert (moved["project_id"], moved["role"]) == (blog, "runner")


def test_a_note_reaches_a_local_session_marked_as_remote(api):
    api.world.start(CODER, "coder")
    uid = api.add("tasks", title="Wire auth")["id"]
    sent = api.add("notes", text="JWT it is", kind="decision", to="coder", task=uid)
    assert "remote api:owner decided" in api.world.prompt(CODER)
    assert "No live session" in api.add("notes", text="Hello?", to="qa")["warning"]
    assert api.get("notes")["count"] == 2
    for query in ({"kind": "decision"}, {"to": "Coder"}, {"task": uid}):
        assert api.get("notes", **query)["items"] == [without(sent, "warning")]


def test_the_cursor_walks_every_event_once(api):
    assert api.get("events") == {"items": [], "count": 0, "cursor": 0, "latest_seq": 0}
    uid = api.add("tasks", title="Wire auth")["id"]
    for number in range(4):
        api.add("notes", text=f"note {number}")
    seen, cursor = [], 0
    while (page := api.get("events", since_seq=cursor, limit=2))["items"]:
        assert page["count"] == 5 - len(seen)
        seen, cursor = seen + page["items"], page["cursor"]
    assert seen == api.world.json("team", "log")
    for query in ({"kind": ["team.task_added", "task_done"]}, {"task": uid}):
        assert api.get("events", **query) == page | {"items": seen[:1], "count": 1}


def test_a_bus_that_is_off_says_so(api, monkeypatch):
    api.world.run("team", "off")
    assert api.error("POST", "tasks", {"title": "x"}) == (409, "team_disabled")
    monkeypatch.setenv("AISQUARE_TEAM", "0")
    assert api.error("GET", "tasks") == (409, "team_disabled")
    assert api.get("recall", q="anything")["results"] == []


def test_a_check_reaches_no_agent_until_approved_and_a_claim_hands_it_over(api):
    world, path = api.world, task_path(api, check="make secretly")
    task = path.removeprefix("tasks/")
    world.start(role="coder")
    told = [api.get(route) for route in (path, "tasks", "tasks/next", "events", "briefing")]
    told += [api.get("recall", q="make"), api.patch(path, priority=1)]
    for command in (("task", "claim", task), ("task", "show", task), ("board",), ("team", "log")):
        told += [
            world.run(*flags, *command, env=inside(CODER)).stdout for flags in ([], ["--json"])
        ]
    assert "secretly" not in str([*told, world.start(source="compact")])
    world.edit_file(CODER, "src/auth.py")
    world.run("task", "release", task, "--as", CODER)
    world.run("task", "approve", task)
    taken = api.post("tasks/next")
    assert (taken["check"], taken["files"]) == ("make secretly", ["src/auth.py"])
    assert api.error("POST", f"{path}/done", {"force": True}) == (409, "check_required")


def test_a_remote_session_asks_a_person_and_has_no_branch(api):
    ci = api.named("ci")
    assert ci.add("notes", text="Which store?", kind="question", to="human")["warning"] is None
    session = ci.patch("sessions/ci", state="working")
    assert (session["state"], session["branch"]) == ("attention", None)
    api.world.run("note", "PostgreSQL", "--to", "api:ci")
    assert ci.get("sessions/ci")["state"] == "working"
    assert ci.get("notes", to="api:ci")["items"][0]["payload"]["text"] == "PostgreSQL"
