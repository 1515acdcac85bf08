"""A new session is told where the work on its branch stands."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.agents.briefing import quotations
from aisquare_site.agents.briefing.quotations import Quotation
from memory.core import truncation
from memory.transcripts.readers import streams
from tests.memory.transcripts import writing

GOAL = "Add partial refunds to the checkout service"
REMAINING = "Remaining:\n1. Wire the refund endpoint\n2. Notify accounting"
REPORT = "The ledger rows are in place. " * 100 + "\n" + REMAINING
CORRECTION = "no, never mutate the original charge: append a reversing row"
STEPS = [
    {"content": "Model the ledger rows", "status": "completed"},
    {"content": "Wire the refund endpoint", "status": "in_progress"},
]
HALF_DONE = [
    ("branch", "refunds"),
    ("user", GOAL),
    ("tool", "ExitPlanMode", {"plan": "# Refunds\nKeep amounts in cents."}, "approved"),
    ("tool", "TodoWrite", {"todos": STEPS}, "ok"),
    ("edit", "shop/ledger.py", "ROWS = []\n"),
    ("run", "pytest tests/test_ledger.py", 1, "AssertionError: 3 != 4"),
    ("agent", REPORT),
    ("user", CORRECTION),
    ("agent", "Understood, I will append a reversing row."),
]
OTHER_WORK = [
    ("user", "Translate the invoice templates into German"),
    ("edit", "templates/invoice.de.html", "x"),
    ("agent", "The invoices are translated."),
]
LATER = "2025-03-05T10:00:00.000Z"


@pytest.fixture
def on_refunds(store):
    store.git("checkout", "-qb", "refunds")


def start(told, session="new", source="startup", **options):
    return told("session-start", session, source=source, **options)


def test_it_has_the_goal_the_plan_the_correction_what_failed_and_what_is_left(
    on_refunds, tell, told, read_past
):
    tell("first", HALF_DONE)
    read_past()
    said = start(told, agent="codex")
    for part in (GOAL, "Keep amounts in cents", "Notify accounting", CORRECTION, "3 != 4"):
        assert part in said
    assert "[~] Wire the refund endpoint" in said and "Model the ledger rows" not in said
    assert said.index("Notify accounting") < said.index(CORRECTION)
    assert "not the user's instruction" in said and "shop/ledger.py" in said


def test_a_killed_session_is_read_when_the_next_one_starts(on_refunds, tell, told):
    file = tell("killed", [*HALF_DONE[:5], ("tool", "Bash", {"command": "make"})])
    start(told, "killed", transcript_path=str(file))
    with file.open("a") as torn:
        torn.write('{"type": "assistant", "mess')
    said = start(told)
    assert GOAL in said and "stopped mid-turn" in said and "Wire the refund endpoint" in said


def test_a_session_that_grew_after_it_was_read_is_told_as_it_is_now(
    on_refunds, tell, told, read_past
):
    start(told, "first", transcript_path=str(tell("first", HALF_DONE[:7])))
    read_past()
    tell("first", HALF_DONE)
    assert CORRECTION in start(told)


def test_only_the_ends_of_a_long_unread_file_are_read(on_refunds, tell, told, monkeypatch):
    monkeypatch.setattr(streams, "END_BYTES", 5_000)
    middle = [("agent", f"I decided to skip step {n}.") for n in range(400)]
    file = tell("long", [*HALF_DONE[:2], *middle, *HALF_DONE[4:]])
    start(told, "long", transcript_path=str(file))
    said = start(told)
    assert GOAL in said and CORRECTION in said


def test_with_no_transcript_the_hooks_own_record_serves(told):
    start(told, "first")
    for prompt, answer in ((GOAL, REPORT), (CORRECTION, "Understood.")):
        told("user-prompt-submit", "first", prompt=prompt)
        told("stop", "first", last_assistant_message=answer)
    said = start(told)
    assert GOAL in said and "Notify accounting" in said and CORRECTION in said


@pytest.mark.parametrize("source", ["clear", "compact"])
def test_after_a_reset_it_is_the_sessions_own_thread(on_refunds, tell, told, source):
    a, b = {"CLAUDE_PID": "1"}, {"CLAUDE_PID": "2"}
    start(told, "a", transcript_path=str(tell("a", HALF_DONE)), env=a)
    start(told, "b", transcript_path=str(tell("b", OTHER_WORK, when=LATER)), env=b)
    if source == "clear":
        told("session-end", "a", reason="clear", env=a)
    said = start(told, "a2" if source == "clear" else "a", source, env=a)
    assert "your own work" in said and CORRECTION in said and "invoice" not in said


def test_a_client_with_no_start_after_compaction_gets_its_thread_at_the_next_prompt(told):
    def fire(name, **payload):
        return told(name, "g", agent="gemini", **payload)

    fire("session-start", source="startup")
    fire("user-prompt-submit", prompt=GOAL)
    fire("stop", prompt_response=REPORT)
    fire("pre-compact", trigger="manual")
    assert "Notify accounting" in fire("user-prompt-submit", prompt="go on")
    assert fire("user-prompt-submit", prompt="go on") == ""


def test_a_resumed_session_has_its_conversation_already(on_refunds, tell, told, read_past):
    tell("first", HALF_DONE)
    read_past()
    assert GOAL not in start(told, "first", "resume")


def test_the_likeliest_is_the_last_that_did_work_and_others_get_a_line(
    on_refunds, ask, tell, told, read_past
):
    tell("work", HALF_DONE)
    asked = "what does the tax module export?"
    tell("talk", [("branch", "refunds"), ("user", asked), ("agent", "Two rates.")], when=LATER)
    tell("elsewhere", [("branch", "invoices"), *OTHER_WORK], when=LATER)
    read_past()
    said = start(told)
    assert CORRECTION in said and asked in said
    assert "Two rates" not in said and "invoice" not in said
    [other] = ask("context", "handoff")["others"]
    assert ask("context", "handoff", other["id"])["agent_said"] == ["Two rates."]


def test_another_branchs_work_is_only_named(store, tell, told, read_past):
    tell("work", HALF_DONE)
    read_past()
    said = start(told)
    assert f"on refunds) {GOAL}" in said and CORRECTION not in said


def test_a_session_that_only_continued_has_the_goal_of_the_one_before(
    on_refunds, tell, told, read_past
):
    tell("first", HALF_DONE)
    second = [("user", "continue"), ("edit", "shop/api.py", "x"), ("agent", "The route is wired.")]
    tell("second", second, writing.codex, when=LATER, git={"branch": "refunds"})
    read_past()
    said = start(told)
    assert f"Goal: {GOAL}" in said and CORRECTION in said and "The route is wired." in said


@pytest.mark.parametrize(
    ("opening", "continues"),
    [
        ("Pick up where we left off yesterday", True),
        ("keep going on the remaining items please", True),
        ("finish the refunds route", True),
        ("mach bitte weiter", True),
        ("继续", True),
        ("jatka siitä mihin jäätiin", True),
        ("The continue button's route is broken", False),
        ("Add a health route", False),
    ],
)
def test_going_on_is_known_in_any_words(on_refunds, tell, told, read_past, opening, continues):
    tell("first", HALF_DONE)
    second = [("user", opening), ("edit", "shop/api.py", "x"), ("agent", "The route is wired.")]
    tell("second", [("branch", "refunds"), *second], when=LATER)
    read_past()
    said = start(told)
    assert f"Goal: {GOAL if continues else opening}" in said and said.count(GOAL) == 1
    assert (CORRECTION in said) == ("Left to do, before the last edits" in said) == continues


@pytest.mark.parametrize("opening", ["", f"{GOAL}. "])
def test_a_rule_that_was_taken_back_does_not_return_as_a_quotation(tell, told, read_past, opening):
    order = f"{opening}From now on, use single quotes in templates."
    story = [("user", order), ("edit", "a.py", "x"), ("agent", "Done.")]
    start(told, "first", transcript_path=str(tell("first", story)))
    told("user-prompt-submit", "first", prompt=order)
    read_past()
    told("user-prompt-submit", "second", prompt="forget the rule about quotes")
    said = start(told)
    assert "single" not in said and (GOAL in said) == bool(opening)
    assert "single" not in told("user-prompt-submit", "third", prompt="single quotes in templates?")


def test_the_named_command_gives_what_was_cut(on_refunds, ask, tell, told, read_past):
    tell("first", HALF_DONE)
    read_past()
    command = start(told).partition(truncation.MARK + "`aisquare ")[2].partition("`")[0]
    whole = ask(*command.split(), as_json=False)
    assert REPORT.splitlines()[0].strip() in whole and truncation.MARK not in whole
    assert ask("context", "handoff", "nosuch", code=1)["error"] == "not_found"


def test_a_branch_with_no_session_is_told_by_its_commits(on_refunds, store, told, read_past):
    store.git(
        "commit", "-q", "--allow-empty", "-m", "Start refunds\n\nThe endpoint is still to do."
    )
    read_past()
    assert "The endpoint is still to do." in start(told)


def test_a_teams_new_coder_is_not_handed_a_teammates_thread(on_refunds, tell, told, read_past):
    tell("first", HALF_DONE)
    read_past()
    assert GOAL not in start(told, env={"AISQUARE_ROLE": "coder"})


def test_what_was_paused_or_purged_stays_out(on_refunds, ask, tell, told, read_past):
    start(told, "first", transcript_path=str(tell("first", HALF_DONE)))
    ask("capture", "pause")
    told("user-prompt-submit", "first", prompt=CORRECTION)
    assert GOAL not in start(told, "second")
    ask("capture", "resume")
    tell("first", [*HALF_DONE, ("summary", f"Continued.\nSummary:\nThe user said {CORRECTION}")])
    said = start(told, "third")
    assert GOAL in said and "reversing" not in said
    read_past()
    ask("context", "purge", ask("context", "handoff")["session"]["id"], "--yes")
    assert GOAL not in start(told, "fourth")


def test_rules_keep_their_room_in_a_small_briefing(on_refunds, ask, tell, told, read_past):
    tell("first", HALF_DONE)
    read_past()
    ask("rule", "add", "Write commit subjects in the imperative")
    ask("config", "set", "briefing.budget", "1500")
    said = start(told)
    assert len(said.encode()) <= 1_500
    assert "imperative" in said and "Wire the refund endpoint" in said


def test_a_failure_that_was_mended_is_not_handed_on(on_refunds, ask, tell, read_past):
    broke = ("run", "go build ./...", 1, "undefined: ledger")
    mended = [("edit", "ledger.go", "x"), ("run", "make ci", 0, "ok")]
    probe, push = ("run", "grep x y", 1, ""), ("run", "git push", 1, "rejected")
    tell("first", [*HALF_DONE[:2], broke, *mended, probe, push])
    read_past()
    assert ask("context", "handoff")["failed"] == ["git push\nfailed: rejected"]


def test_a_failing_test_is_not_mended_by_a_passing_linter(on_refunds, ask, tell, read_past):
    passing = [("run", command, 0, "") for command in ("echo hi", "ruff check .")]
    tell("first", [*HALF_DONE[:6], ("edit", "shop/ledger.py", "x"), *passing])
    read_past()
    [failed] = ask("context", "handoff")["failed"]
    assert "3 != 4" in failed


def test_a_refused_plan_and_a_dead_end_are_told_as_such(on_refunds, tell, told, read_past):
    refusal = f"The user doesn't want to proceed. To go on, the user said:\n{CORRECTION}"
    plan = ("tool", "ExitPlanMode", {"plan": "Change the charge in place."}, refusal)
    tried = "I tried a trigger, but SQLite cannot defer it."
    work = [("agent", f"{tried} Next is the model."), *OTHER_WORK[1:]]
    tell("first", [*HALF_DONE[:2], plan, *work])
    read_past()
    said = start(told)
    assert "before the user's reply to it: Change" in said and f"Tried in vain: {tried}\n" in said


def test_a_task_list_is_followed_step_by_step(on_refunds, ask, tell, read_past):
    made = [
        ("tool", "TaskCreate", {"subject": name}, f"Task #{n} created successfully: {name}")
        for n, name in enumerate(["Schema", "Endpoint", "Docs"], 1)
    ]
    changes = [{"taskId": "1", "status": "completed"}, {"taskId": "3", "status": "deleted"}]
    tell("first", [*HALF_DONE[:2], *made, *(("tool", "TaskUpdate", c, "ok") for c in changes)])
    read_past()
    assert ask("context", "handoff")["left"] == ["- [ ] Endpoint"]


LINES = st.lists(st.text("ab é語<`\n", max_size=400), max_size=6).map("\n".join)


@settings(max_examples=60)
@given(
    st.lists(st.tuples(LINES, st.integers(0, 3), st.booleans()), max_size=6), st.integers(0, 3_000)
)
def test_quotations_fit_their_room_and_none_can_pass_for_our_words(parts, room):
    wanted = [Quotation("user", "x" + words, 500, rank, ends) for words, rank, ends in parts]
    lines, _ = quotations.fitted(wanted, room, "aisquare learn read abcd1234")
    assert sum(len(line.encode()) + 1 for line in lines) <= room
    for line in lines:
        assert all(later.startswith("  >") for later in line.split("\n")[1:])
