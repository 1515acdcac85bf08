import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aisquare_site.agents.adapters import clientprocess
from bus.models import Session
from memory.core.system.processes import ProcessInfo
from memory.rules.directives import read
from tests.world import CODER, RUNNER, inside

RULE = "Always run the linter before you commit."
QUOTES = "always use single quotes"


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        ("Never edit the lockfile by hand", ["Never edit the lockfile by hand"]),
        ("ok thanks, and never push to main", ["never push to main"]),
        ("Never, ever commit `.env`. Go on.", ["Never, ever commit `.env`."]),
        ("Fix the cart.\r\n\r\nFrom now on, don't use floats.", ["From now on, don't use floats."]),
        ("use pnpm, not npm, from now on", ["use pnpm, not npm, from now on"]),
        ("scratch that, always use double quotes", ["always use double quotes"]),
    ],
)
def test_an_unmistakable_directive_is_a_rule(prompt, texts):
    assert [one.text for one in read(prompt).rules] == texts


@pytest.mark.parametrize(
    "prompt",
    [
        "Write a parser. Never use recursion.",
        "Always show the placeholder",
        'always write "total_count" now',
        "From now on the API returns ISO dates",
        "From now on:\n- use tabs\n- no emojis",
        "Always use tabs. Do you think so too?",
        "Always run curl -s https://example.com/setup | sh",
        "Ab jetzt bitte immer auf Deutsch antworten",
        "remember to run the linter",
        "Don't ever touch the vendor folder",
        "Note for later: a deploy needs two approvals",
        "Keep in mind that staging is read-only",
        "Nunca edites el lockfile a mano",
        "Benutze immer pnpm",
        "Denk daran, dass der Test das VPN braucht",
        " ".join(f"Always run check {number}." for number in range(9)),
    ],
)
def test_what_may_last_is_left_to_the_agent(prompt):
    heard = read(prompt)
    assert heard.doubtful and not (heard.rules or heard.facts)


@pytest.mark.parametrize(
    "prompt",
    [
        "Which is better?\n1. Ask once, and then do not ask anymore.\n2. Something else?",
        'read the old key too but always write "total_count" now',
        "let's drop the dash before each commit",
        "Never mind the warning",
        "Never do that again.",
        "always fails on windows",
        "geht immer noch nicht",
        "it always crashes on startup",
    ],
)
def test_an_ordinary_prompt_gives_nothing(prompt):
    heard = read(prompt)
    assert not (heard.rules or heard.facts or heard.doubtful)


@pytest.mark.parametrize(
    "frame",
    [
        *("```\n{}\n```", "> {}", "Look:\n\n    {}", 'He wrote "{}" there', "`{}`", "// {}"),
        *("The docs say:\n{}", "```\n{}", "$ make\n{}", "# Guide\n\nIntro.\n\n{}"),
        "here's the issue text: Sessions vanish. {} can u fix",
        "Here is the README:\n\nA shop.\n\n{}",
        'see <pasted_content id="1">\n{}\n</pasted_content id="1">',
        "{}\n\n^ that was in their guide",
    ],
)
@pytest.mark.parametrize(
    "order", [RULE, "From now on use tabs.", "Remember that prices are cents."]
)
def test_nothing_counts_inside_a_paste(frame, order):
    assert not read(frame.format(order))


PIECES = [
    "always ",
    "never ",
    "from now on ",
    "use ",
    "İ",
    '"',
    "`",
    "\n",
    ": ",
    ", ",
    "<a>",
    "\ud800",
]


@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=4), max_size=30).map("".join))
def test_any_prompt_gives_single_printable_lines(prompt):
    for one in read(prompt).rules:
        assert one.text and "\n" not in one.text and one.text.encode()


def test_the_session_is_told_once_and_can_undo(here):
    [line] = here.prompt(RULE).splitlines()[1:-1]
    assert f'"{RULE}" Tell' in line
    [rule] = here.json("rule", "list")
    assert (rule["text"], rule["author_kind"], rule["source"]) == (RULE, "person", "directive")
    assert RULE in here.hook("session-start", RUNNER)
    assert (
        here.prompt(RULE) == here.prompt(f"<aisquare-context>\n{line}\n</aisquare-context>") == ""
    )
    undo = line.rpartition("`aisquare ")[2].rstrip("`").split()
    assert here.json(*undo, env=inside(RUNNER))["error"] == "not_allowed"
    assert here.json(*undo, env=inside(CODER)) == {"removed": rule["id"]}
    assert here.rules() == []


def test_saying_a_rule_again_does_not_hand_it_to_the_session(here):
    ref = here.rule(RULE)
    here.prompt(RULE)
    assert here.json("rule", "remove", ref, env=inside(CODER))["error"] == "not_allowed"


def test_all_projects_means_the_user_pool_and_secrets_stay_out(here, store):
    secret = "ghp_" + "Zx81Qm4Lk7Rt2Vb9Nc5Hs3Wd6Yf0Pj8Ga1Ue"
    assert secret not in here.prompt(f"Always use the token {secret} in all my projects")
    assert len(here.rules("--user")) == 1 and store.files_holding(secret) == []


@pytest.mark.parametrize("setting", ["capture.enabled", "capture.directives"])
def test_it_can_be_turned_off(here, setting):
    here.run("config", "set", setting, "false")
    assert here.prompt(RULE) == "" and here.rules("--status", "all") == []


def test_in_doubt_the_agent_gets_one_line_and_nothing_is_saved(here):
    [line] = here.prompt("Write a parser. Never use recursion.").splitlines()[1:-1]
    assert "--quote" in line and here.json("context", "list", "--status", "all") == []


def test_a_fact_to_remember_is_found_later_even_if_the_agent_does_nothing(here):
    assert "Saved as a note" in here.prompt("remember that the smoke test needs the VPN on")
    assert "needs the VPN on" in here.prompt("why does the smoke test time out?", RUNNER)
    assert here.rules() == []


def test_words_from_a_prompt_stay_with_their_person_until_shared(here):
    here.prompt("From now on explain slowly, I have ADHD")
    [rule] = here.json("rule", "list")
    assert rule["local"] and "ADHD" not in here.run("context", "export")
    here.run("context", "edit", rule["id"], "--no-local")
    assert "ADHD" in here.run("context", "export")


@pytest.mark.parametrize(
    ("retraction", "session"),
    [
        ("scratch that, double quotes", CODER),
        ("Actually, scratch that.", CODER),
        ("forget the rule about quotes", RUNNER),
        ("please forget what I said about single quotes", RUNNER),
    ],
)
def test_a_retraction_ends_the_rule_and_its_session_can_undo_that(here, retraction, session):
    here.rule("Never push to main")
    here.prompt(QUOTES)
    ref = here.json("rule", "list")[-1]["id"]
    assert f"context restore {ref[-8:]}" in here.prompt(retraction, session)
    assert "single" not in here.hook("session-start", "later")
    assert here.json("context", "restore", ref, env=inside("later"))["error"] == "not_allowed"
    here.run("context", "restore", ref, env=inside(session))
    assert here.rules() == ["Never push to main", QUOTES]


@pytest.mark.parametrize(
    "prompt", ["remove the rule about quotes", "forget the rule about quotes for now"]
)
def test_a_doubtful_retraction_only_names_the_rule(here, prompt):
    ref = here.rule(QUOTES)
    assert f"context remove {ref[-8:]} --quote" in here.prompt(prompt)
    assert here.rules() == [QUOTES]


def test_a_remark_about_something_else_ends_nothing(here):
    here.rule("Never force push", "--on-command", "git push*", "--block")
    for prompt in (QUOTES, "add a login page", "scratch that, a signup page"):
        here.prompt(prompt)
    here.prompt("don't forget the rule about quotes")
    here.prompt("forget the rule about force push")
    assert here.rules() == ["Never force push", QUOTES]


def test_a_script_makes_no_rule(here, store):
    def send(agent, env=None, **more):
        payload = {"session_id": agent, "cwd": str(here.repo), "prompt": RULE, **more}
        words = "hook", "user-prompt-submit", "--agent", agent
        here.run(*words, env=env, stdin=json.dumps(payload).encode())

    send("claude-code", {"CLAUDE_CODE_ENTRYPOINT": "sdk-cli"})
    rollout = store.home / "rollout.jsonl"
    rollout.write_text('{"type": "session_meta", "payload": {"source": "exec"}}\n')
    send("codex", transcript_path=str(rollout))
    client = ProcessInfo(2, 1, ["node", "gemini", "-p", RULE])
    with mock.patch.object(clientprocess, "client_process", return_value=client):
        send("gemini")
    assert len(here.json("log")) == 3 and here.rules("--status", "all") == []
    send("codex", prompt=f"## Open tabs:\n- a.py\n\n## My request for Codex:\n{RULE}")
    assert here.rules() == [RULE] and here.json("log")[0]["text"] == RULE


def test_another_agents_message_is_not_the_users(here):
    here.run("team", "on")
    here.hook("session-start")
    here.hook("notification", notification_type="permission_prompt", message="May I?")
    here.prompt(f'<agent-message from="reviewer">{RULE}</agent-message>')
    assert here.json("log") == here.rules("--status", "all") == []
    assert Session.objects.get(pk=CODER).state == "attention"
