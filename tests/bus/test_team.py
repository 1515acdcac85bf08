from tests.world import CODER, OTHER_CODER, PLANNER, RUNNER, inside


def test_a_repository_that_never_opted_in_hears_nothing(world):
    assert "team" not in world.start()
    assert world.prompt() == ""
    board = world.json("board")
    assert board["sessions"] == board["tasks"] == board["events"] == []


def test_team_on_reaches_a_running_session_and_off_silences_it(world):
    world.start()
    world.run("team", "on")
    assert "You are session bbbbbbbb" in world.prompt()
    world.add_task("Kept")
    world.run("team", "off")
    assert world.prompt() == ""
    assert world.error("note", "hello") == "team_disabled"
    assert len(world.json("task", "list")) == 1


def test_the_switches(world):
    world.start(role="coder")
    world.run("note", "news")
    assert world.error("task", "list", env={"AISQUARE_TEAM": "Off"}) == "team_disabled"
    assert "team" not in world.start(RUNNER, "runner", env={"AISQUARE_TEAM": "0"})
    assert world.prompt(env={"AISQUARE_TEAM_DELTA": "no"}) == ""
    assert "news" in world.prompt()


def test_focus_and_role_need_a_session(world):
    assert world.error("team", "focus", "x") == "missing_session"
    assert world.error("team", "focus", "x", "--as", "nobody") == "not_found"
    world.start()
    assert world.json("team", "focus", "coupons", env=inside(CODER))["focus"] == "coupons"
    assert world.json("team", "role", "runner", "--as", "bbbb")["role"] == "runner"
    assert "--status review" in world.prompt()


def test_a_delta_comes_once_and_never_echoes_its_author(world):
    world.start_team()
    world.run("note", "JWT it is", "--kind", "decision", env=inside(PLANNER))
    assert "JWT it is" in world.prompt(CODER)
    assert world.prompt(CODER) == world.prompt(PLANNER) == ""


def test_a_note_for_nobody_alive_tells_its_sender_and_waits(world):
    assert "No live session" in world.run("note", "check the logs", "--to", "Runner").stderr
    for number in range(10):
        world.run("note", f"noise {number}")
    assert "check the logs" in world.start(RUNNER, "runner")
    assert "check the logs" not in world.start(CODER, "runner")
    assert world.json("note", "again", "--to", "runner")["warning"] is None


def test_a_note_can_go_to_one_session(world):
    world.start_team()
    assert world.json("note", "only you", "--to", "cccc")["payload"]["to_session"] == OTHER_CODER
    assert "For you:\n- user notes to cccccccc: only you" in world.prompt(OTHER_CODER)
    assert "For you" not in world.prompt(CODER)


def test_states_follow_the_hooks_with_one_event_for_each_call_for_help(world):
    def state():
        return world.json("team", "status")["sessions"][0]["state"]

    world.start(role="coder")
    world.hook("stop")
    world.hook("notification", notification_type="idle_prompt")
    assert state() == "waiting"
    for _ in range(2):
        world.hook("notification", notification_type="permission_prompt", message="May I?")
    assert state() == "attention"
    assert "NEEDS YOU" in world.run("board").stdout
    world.prompt()
    assert state() == "working"
    assert [event["kind"] for event in world.json("team", "log")] == ["team.attention"]


def test_role_claim_and_feedback_outlast_compaction_resume_and_clear(world):
    world.start(role="coder")
    task = world.add_task("Wire auth")
    world.run("task", "reopen", task, "--reason", "tokens never expire")
    world.run("task", "claim", task, env=inside(CODER))
    briefings = [world.start(source="compact")]
    world.hook("session-end", reason="other")
    assert world.json("task", "show", task)["status"] == "todo"
    briefings.append(world.start(source="resume"))
    world.hook("session-end", reason="clear")
    briefings.append(world.start(OTHER_CODER, source="clear"))
    for told in briefings:
        assert "role coder" in told
        assert "tokens never expire" in told.partition("You hold")[2]
    assert world.json("task", "show", task)["claimed_by"] == OTHER_CODER


def test_a_hub_joins_buses_but_not_memories(world):
    blog, hub = world.new_repo("blog"), {"AISQUARE_TEAM_HUB": str(world.home / "hub")}
    world.remember("of the shop")
    world.start(PLANNER, "planner", env=hub)
    world.run("task", "add", "Across repositories", "--as", PLANNER)
    told = world.start(CODER, "coder", env=hub, cwd=blog)
    assert "Across repositories" in told and "of the shop" not in told
    assert world.json("task", "list") == []
    assert len(world.json("task", "list", env=hub)) == 1


def test_asking_for_work_does_not_opt_a_repository_in(world):
    assert world.json("task", "next", "--claim") is None
    assert "team" not in world.start()
