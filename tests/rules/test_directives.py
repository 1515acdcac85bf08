from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memory.core import limits
from memory.rules.directives import detect
from tests.rules import labelled
from tests.world import CODER, RUNNER, inside

RULE = "Always run the linter before you commit."


@pytest.mark.parametrize(
    "rows", [*labelled.split(), labelled.more()], ids=["tuning", "set aside", "more"]
)
def test_precision_and_recall(rows):
    precision, recall = labelled.score(rows)
    assert precision >= 0.95 and recall >= 0.85


def test_each_kind_of_rule_is_told_from_its_look_alikes():
    rows = labelled.read(Path(__file__).with_name("kinds.txt"))
    assert [prompt for prompt, label in rows if labelled.becomes_rule(prompt) != label] == []


def test_unseen_prompts_score_what_the_docs_say():
    precision, recall = labelled.score(labelled.unseen())
    assert precision >= 0.98 and recall >= 0.88


@pytest.mark.parametrize(
    ("prompt", "sure"),
    [
        ("Functions should be short.", [True]),
        ("Refactor the cart. Functions should be short.", [False]),
        ("Refactor the cart. Use early returns in this repo.", [True]),
        ("Avoid default exports.", [False]),
        ("Refactor the cart. Avoid default exports.", []),
    ],
)
def test_a_task_bounds_a_norm_that_names_no_scope(prompt, sure):
    assert [one.sure for one in detect(prompt)] == sure


@pytest.mark.parametrize(
    ("prompt", "texts"),
    [
        ("ok thanks, and never push to main", ["never push to main"]),
        (
            "Fix it.\r\n\r\nWhen writing SQL, always bind values.",
            ["When writing SQL, always bind values."],
        ),
        ("Never use `rm -rf .` here. Go on.", ["Never use `rm -rf .` here."]),
        ("From now on:\n- use tabs\n- no emojis\n\nFix the cart", ["use tabs", "no emojis"]),
        (
            "The header is gone. Always add it to new files.",
            ["The header is gone. Always add it to new files."],
        ),
        ("Never do that again.", []),
        ("We use black for formatting. Please remember that.", ["We use black for formatting."]),
        ("use pnpm, not npm, from now on", ["use pnpm, not npm, from now on"]),
        ("It crashes on startup. Always.", []),
    ],
)
def test_the_rule_is_the_order_and_what_it_needs(prompt, texts):
    assert [one.text for one in detect(prompt)] == texts


@pytest.mark.parametrize(
    "frame",
    [
        *("```\n{}\n```", "> {}", "Look:\n\n    {}", 'He wrote "{}" there', "`{}`", "// {}"),
        *("<aisquare-team>\n{}\n</aisquare-team>", "<task-notification>{}</task-notification>"),
        *("The docs say:\n{}", "```\n{}", "$ make\n{}"),
    ],
)
def test_no_standing_order_counts_inside_a_quotation(frame):
    orders = [prompt for prompt, label in labelled.split()[0] if label and prompt.isprintable()]
    for order in orders:
        if not set(order) & set('"`'):
            assert not labelled.becomes_rule(frame.format(order)), order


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
    for one in detect(prompt):
        assert one.text and "\n" not in one.text and one.text.encode()


def test_a_long_list_of_orders_only_waits_for_review():
    found = detect("\n".join(f"Always run check {number}." for number in range(100_000)))
    assert len(found) == limits.DIRECTIVES and not any(one.sure for one in found)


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


def test_a_doubtful_one_waits_and_is_not_asked_about_twice(here):
    doubtful = "If the list is empty, always show the placeholder."
    assert here.prompt(doubtful) == ""
    [rule] = here.json("rule", "list", "--status", "proposed")
    assert doubtful not in here.hook("session-start", RUNNER)
    here.run("rule", "remove", rule["id"])
    here.prompt(doubtful)
    assert here.rules("--status", "proposed") == here.rules() == []


def test_all_projects_means_the_user_pool_and_secrets_stay_out(here, store):
    secret = "ghp_" + "Zx81Qm4Lk7Rt2Vb9Nc5Hs3Wd6Yf0Pj8Ga1Ue"
    assert secret not in here.prompt(f"Always use the token {secret} in all my projects")
    assert len(here.rules("--user")) == 1 and store.files_holding(secret) == []


@pytest.mark.parametrize("setting", ["capture.enabled", "capture.directives"])
def test_it_can_be_turned_off(here, setting):
    here.run("config", "set", setting, "false")
    assert here.prompt(RULE) == "" and here.rules("--status", "all") == []
