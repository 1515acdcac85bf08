import pytest

from memory.core.errors import AisquareError
from memory.entries import creation, edits
from memory.models import Entry
from memory.playbook import evidence, ratings, similarity
from memory.rules import services as rules
from tests.memory.playbook.people import PERSON, agent, observe, report

RULE = "Use pnpm, not npm, to install packages"


def test_a_rule_is_promoted_by_separate_sessions_only(place):
    entry = observe(place, RULE, "a", "a", "a", category="Tooling", quote="no, pnpm!")
    assert (entry.status, entry.author, entry.rule.category) == ("proposed", "aisquare", "tooling")
    assert ratings.of(entry).maturity == "candidate"
    entry = observe(place, "Always use pnpm instead of npm to install the packages.", "b")
    assert (entry.status, entry.text, Entry.objects.count()) == ("active", RULE, 1)
    assert [row.session_id for row in entry.evidence.all()] == ["a", "b"]
    assert ratings.of(entry).maturity == "established"
    assert ratings.of(report(entry, True, "b", "c", "d", "e")).maturity == "proven"


@pytest.mark.parametrize("undo", [edits.remove, edits.archive])
def test_what_a_person_put_away_is_not_learned_again(place, undo):
    gone = undo(PERSON, observe(place, RULE, "a"))
    for wording in (RULE, f"Please {RULE.lower()}"):
        assert observe(place, wording, "b", "c").status == gone.status
    assert report(gone, True, "d", "e").status == gone.status
    assert Entry.objects.count() == 1


def test_three_sessions_of_harm_make_a_warning_if_they_outweigh_the_help(place):
    entry = report(observe(place, RULE, "a", "b"), False, "c", "c", "d")
    assert not entry.is_warning
    entry = report(entry, False, "e")
    assert entry.is_warning and entry.revisions.last().action == "turned"
    assert report(entry, True, *"fghijklmnop").title == ""


def test_old_help_does_not_outweigh_fresh_harm(place):
    for age, text in ((0, "Rebase before pushing"), (180, "Squash every branch")):
        entry = report(observe(place, text, *"abcdefghijklm", age=age), False, "x", "y", "z")
        assert entry.is_warning == bool(age)


def test_a_persons_rule_neither_decays_nor_turns_but_goes_to_review(place):
    approved = edits.approve(PERSON, rules.add(agent(), place, "Lint first").entry)
    for entry in (rules.add(PERSON, place, RULE).entry, approved):
        entry = report(entry, True, "a", age=900)
        assert ratings.of(entry).confidence == 3
        assert not report(entry, False, "b", "c").needs_review
        entry = report(entry, False, "d")
        assert (entry.status, entry.is_warning, entry.needs_review) == ("active", False, True)


def test_a_person_who_states_a_warning_as_a_rule_makes_it_theirs(place):
    assert report(observe(place, RULE, "a"), False, "b", "c", "d").is_warning
    entry = report(rules.add(PERSON, place, RULE).entry, False, "e")
    assert (entry.is_warning, entry.author, ratings.of(entry).learned) == (False, "user", False)


def test_a_sessions_later_word_holds_in_whatever_order_it_is_read(place):
    entry = report(observe(place, RULE, "a"), False, "b", age=1)
    assert ratings.of(report(entry, True, "b", age=2)).harmful == 1
    standing = ratings.of(report(entry, True, "b"))
    assert (standing.helpful, standing.harmful) == (2, 0)


def test_a_caller_without_a_session_counts_once_a_day(place):
    entry = observe(place, RULE, "a")
    said = [evidence.feedback(PERSON, entry, helpful=False, session_id="") for _ in range(3)]
    assert [one.counted for one in said] == [True, False, False]


def test_a_reason_is_redacted_and_only_rules_take_feedback(place):
    secret = "ghp_" + "a1B2" * 9
    entry = report(observe(place, RULE, "a"), True, "b", reason=f"token {secret} " + "x" * 9_000)
    reason = entry.evidence.get(session_id="b").reason
    assert secret not in reason and len(reason) <= 501
    with pytest.raises(AisquareError, match="is a note"):
        report(creation.remember(PERSON, place, creation.EntryDraft("A fact")).entry, True, "a")


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Never push to main", "No, don't push to main!", True),
        ("Run the tests with pytest -q", "Always run tests with `pytest -q`.", True),
        ("Use pnpm, not npm", "Use npm, not pnpm", False),
        ("Run ruff on every changed file", "Never run ruff on every changed file", False),
        ("Indent new Go source files with tabs", "Indent new C source files with tabs", False),
        ("Copy data from staging to prod", "Copy data to staging from prod", False),
        ("提交前运行测试", "提交前运行测试。", True),
        ("...", "!!!", False),
    ],
)
def test_near_identical_wordings(one, other, same):
    assert similarity.is_same(one, other) == similarity.is_same(other, one) == same


def test_markers():
    said = """// [aisquare: helpful 1bcfc0aa] - saved time
    # [AISQUARE:harmful b-8f3a2c] <!-- [aisquare: helpful 1bcfc0aa] --> [aisquare: helpful ID]
    [aisquare: useful 12345678] [aisquare: helpful <id>]"""
    assert evidence.markers(said) == [("1bcfc0aa", True), ("b-8f3a2c", False)]
