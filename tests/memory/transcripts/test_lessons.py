"""What is, and above all what is not, a lesson. The prompts are model-written."""

from itertools import combinations
from pathlib import Path

import pytest

from memory.transcripts.analysis import corrections, fixes, lessons
from memory.transcripts.models import Turn
from tests.memory.rules import labelled

SAME = [
    [
        "no, use pnpm not npm",
        "don't use npm here, we use pnpm",
        "No. We use pnpm, not npm.",
        "Nope — pnpm, not npm",
        "stop using npm, this project uses pnpm",
        "Use pnpm instead of npm please",
        "I told you to use pnpm, not npm!",
        "why are you using npm? we use pnpm in this repo",
        "That's wrong. Use `pnpm install`, not `npm install`.",
        "no don’t run npm, run pnpm",
        "Actually, we use pnpm rather than npm because of the workspaces. Now fix the build.",
        "not npm, use pnpm",
        "Instead of npm, use pnpm",
        "no, it's pnpm not npm",
        "ugh, never use npm. Always pnpm.",
        "please use pnpm, not npm",
        "we prefer pnpm over npm",
        "No, not npm. Use pnpm.",
        "no, use pnpm",
        "nope, pnpm",
        "pnpm not npm",
        "We don't use npm in this project. Use pnpm.",
        "npm is wrong here, use pnpm",
        "no, this repo is pnpm, not npm",
        "Wrong, we use pnpm here, not npm",
    ],
    ["no, use npm not pnpm", "don't use pnpm, we use npm"],
    ["no, use yarn instead of npm", "We use yarn here, not npm"],
    [
        "No, store prices in cents, not floats.",
        "don't use floats for prices, store them in cents",
        "no, prices should be in cents, not floats",
    ],
    ["Don't commit directly to main", "no, never commit to main", "stop committing to main!"],
    ["no, run the linter before committing", "You forgot to run the linter before committing"],
    ["no, run the tests before committing", "No, always run tests before committing"],
    ["no, use tabs not spaces", "we indent with tabs, not spaces"],
    ["no, tests go in spec/, not src/", "Don't put tests in src/, put them in spec/"],
    ["No, use pytest, not unittest", "don't use unittest. use pytest"],
    ["don't edit generated files by hand", "No! Never edit the generated files by hand."],
]
NO_RULE = [
    *("don't run the tests, I'll do it", "wait, use the branch I pushed", "no, use a list"),
    *("Don't make any changes, just explain", "no, x is null, not undefined"),
    *("no, blue", "no, main", "pnpm", "nah, later"),
    *("no", "no thanks", "No, that's all for today", "no problem, go on", "nope, still broken"),
    *("no, the other file", "No, make the button blue, not red", "no, fix the failing test"),
    *("No, I meant the login page, not the signup page", "don't worry about the tests"),
    *("don't commit yet", "don't push", "Don't change anything else", "stop", "wait, go back"),
    *("no, use npm instead of pnpm for now", "use the staging database this time, not production"),
    *("should we use pnpm instead of npm?", "why not use pnpm?", "Use a set for the ids"),
    *("it's not working", "no, the build is not green", "I don't know why it fails"),
    *("I never said that", "it always crashes on startup", "we don't have a staging server"),
    *("no, run the tests", "Actually, let's add a dark mode", "No, it's 5 not 6"),
    *("I don't like the colour", "no, line 40 not line 42", "never mind", "no idea, you decide"),
    *("Add a login page. Don't touch the header.", "don't do that", "no, put it in utils"),
    *("Bob wrote:\nno, use pnpm not npm", "> no, use pnpm not npm\nwhat did he mean?"),
    *("Fix this:\n```\nError: do not use npm, use pnpm\n```", '"Use pnpm, not npm" is the message'),
    *("- [abcd1234] (rule by user) Use pnpm, not npm.", "no, tests are not passing"),
    *("use Stripe for the payments", "no, we don't need a new table"),
    *("don't forget to push", "no, use the second option", "no, use option B", "No, keep going"),
    *("you don't have permission", "no, write the function, not the test", "do not stop early"),
]


def rule_in(prompt):
    found = corrections.find(prompt, after_agent=True)
    return found.rule if found else ""


def test_every_wording_is_a_rule_and_meets_its_like():
    assert [prompt for group in SAME for prompt in group if not rule_in(prompt)] == []
    pairs = [pair for group in SAME for pair in combinations(map(rule_in, group), 2)]
    assert [pair for pair in pairs if not lessons.is_same(*pair)] == []


def test_other_rules_and_opposites_stay_apart():
    pairs = [
        (rule_in(one), rule_in(other))
        for these, those in combinations(SAME, 2)
        for one in these
        for other in those
    ]
    assert [pair for pair in pairs if lessons.is_same(*pair)] == []


def test_remarks_requests_and_pasted_text_are_no_rules():
    assert [(prompt, rule_in(prompt)) for prompt in NO_RULE if rule_in(prompt)] == []


def meet(one, other):
    return rule_in(one) and rule_in(other) and lessons.is_same(rule_in(one), rule_in(other))


@pytest.mark.parametrize(("name", "test"), [("corrections.txt", rule_in), ("rewordings.txt", meet)])
def test_labelled_corrections(name, test):
    false, recall = labelled.judged(Path(__file__).with_name(name), test)
    assert false == [] and recall >= 0.85


@pytest.mark.parametrize(
    ("name", "test", "least"),
    [
        ("more_corrections.txt", lambda said: corrections.find(said, after_agent=True), 0.85),
        ("more_rewordings.txt", meet, 0.4),
    ],
)
def test_corrections_in_freer_words(name, test, least):
    false, recall = labelled.judged(Path(__file__).with_name(name), test)
    assert false == [] and recall >= least


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("you didn't activate the venv", "Remember to activate the venv."),
        ("you shouldn't have squashed my commits", ""),
        ("you shouldn't have edited generated code", "Don't edit generated code."),
        ("you keep adding semicolons", "Stop adding semicolons."),
        ("you didn't answer the question", ""),
        ("you missed the point", ""),
    ],
)
def test_a_reproach_becomes_an_order(said, rule):
    assert rule_in(said) == rule


def test_a_rule_keeps_its_condition_and_drops_its_reason():
    said = "No, use staging, never production, for tests, because it costs money. Go on."
    assert rule_in(said) == "Use staging, never production, for tests."


def fix(*steps):
    tracker = fixes.Tracker()
    for step in steps:
        command, bang, error = step.partition(" !")
        voice = "edit" if command == "edit" else "command"
        tracker.see(Turn(voice=voice, text=command, failed=bool(bang), error=error))
    return [one.rule for one in tracker.failures.values() if one.rule]


@pytest.mark.parametrize(
    ("steps", "right", "wrong"),
    [
        (("python a.py !", "which python3", "python3 a.py"), "python3", "python"),
        (("pytest tests/a.py !", "uv run pytest tests/a.py"), "uv run pytest", "pytest"),
        (("cd web && npm test 2>&1 | tail -5 !", "pnpm test"), "pnpm test", "npm test"),
        (("npm ci !", "npm ci --legacy-peer-deps"), "npm ci --legacy-peer-deps", "npm ci"),
        (("npm test !Missing script", "npm run test:unit"), "npm run test:unit", "npm test"),
        (("pytest !command not found", "python -m pytest -q"), "python -m pytest", "pytest"),
    ],
)
def test_a_wrong_call_and_the_one_that_worked(steps, right, wrong):
    assert fix(*steps) == [f"Run `{right}`, not `{wrong}`."]


@pytest.mark.parametrize(
    "steps",
    [
        ("pytest !", "edit", "python -m pytest"),
        ("pytest !", "pytest tests/a.py"),
        ("pytest !", "pytest -k fast"),
        ("pytest !", "pytest -x", "pytest"),
        ("pytest !", "pytest -v"),
        ("git push !", "git push --force"),
        ("git commit -m x !", "git commit -m x --no-verify"),
        ("grep a b !", "rg a b"),
        ("pytest !command not found", "pip install pytest"),
        ("make test !", "git status"),
        ("python a.py !", "black a.py"),
        ("npm test !", "git add test"),
    ],
)
def test_other_successes_teach_nothing(steps):
    assert fix(*steps) == []
