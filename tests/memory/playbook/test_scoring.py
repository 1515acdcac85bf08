from datetime import UTC, datetime, timedelta

from hypothesis import assume, given
from hypothesis import strategies as st
from pytest import approx

from memory.playbook import confidence
from memory.playbook.confidence import SessionFeedback, judge

NOW = datetime(2030, 1, 1, tzinfo=UTC)
ages = st.integers(0, 1_500).map(lambda days: timedelta(days=days))
reports = st.lists(
    st.builds(SessionFeedback, st.sampled_from("abcdefghij"), st.booleans(), ages.map(NOW.__sub__)),
    max_size=15,
)


@given(reports, st.randoms())
def test_order_and_repeats_change_nothing(said, random):
    assert judge(random.sample(said * 2, len(said) * 2), NOW) == judge(said, NOW)
    standing = judge(said, NOW)
    assert standing.helpful + standing.harmful == len({report.session for report in said})


@given(reports)
def test_confidence_halves_in_ninety_days_and_time_alone_makes_no_warning(said):
    now, later = judge(said, NOW), judge(said, NOW + timedelta(days=90))
    assume(not said or abs(now.confidence) > 1e-9)
    assert later.confidence == approx(now.confidence / 2)
    assert later.does_harm == now.does_harm
    assert 0.5 <= confidence.trust(later) <= confidence.trust(now) < 1


@given(reports, ages)
def test_harm_counts_four_times_help(said, age):
    before = judge(said, NOW).confidence
    helped, harmed = (
        judge([*said, SessionFeedback("z", way, NOW - age)], NOW) for way in (True, False)
    )
    assert helped.confidence > before
    assert before - harmed.confidence == approx(4 * (helped.confidence - before))


@given(reports)
def test_maturity_and_warnings_take_separate_sessions(said):
    standing = judge(said, NOW)
    assert standing.helpful >= {"candidate": 0, "established": 2, "proven": 5}[standing.maturity]
    assert standing.does_harm == (standing.harmful >= 3 and standing.confidence < 0)
    assert not (standing.does_harm and standing.maturity != "candidate")


@given(reports, ages)
def test_a_persons_rule_does_not_decay(said, wait):
    standing = judge(said, NOW, learned=False)
    assert judge(said, NOW + wait, learned=False) == standing
    assert standing.maturity != "candidate" and confidence.trust(standing) == 1


@given(reports, ages)
def test_a_rank_does_not_depend_on_when_it_was_taken(said, wait):
    assume(abs(judge(said, NOW).confidence) > 1e-6)
    early, late = (confidence.rank(judge(said, at).confidence, at) for at in (NOW, NOW + wait))
    assert early == approx(late)


def test_a_report_from_the_future_counts_as_of_now():
    assert judge([SessionFeedback("a", True, NOW + timedelta(days=900))], NOW).confidence == 1
