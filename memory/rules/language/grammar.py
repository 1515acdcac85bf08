"""Whether a sentence is a standing order.

An order stands if it has "always" or "never" before its verb, a phrase such as "from now on"
beside it, or a condition that recurs. It must be addressed to the agent, and not to one task.
A sentence with none of these forms is left to `norms`.
"""

import re
from enum import IntEnum
from itertools import islice

from memory.rules.language import foreign, norms, phrases
from memory.rules.language.phrases import skip
from memory.rules.language.prose import REPORTING
from memory.rules.language.verbs import opens_order


class Verdict(IntEnum):
    """FAINT and IMPLIED are DOUBTFUL and SURE, but a step less in a prompt that sets a task."""

    NO = 0
    FAINT = 1
    DOUBTFUL = 2
    IMPLIED = 3
    SURE = 4


NO, FAINT, DOUBTFUL, IMPLIED, SURE = Verdict
MOST_CLAUSES = 10


def judge(plain: str, *, listed: bool = False) -> tuple[Verdict, int]:
    """The verdict, and where in the sentence the order starts."""
    opening = skip(phrases.FILLER, plain)
    if _is_question(plain) or phrases.NOT_MEANT.search(plain):
        return NO, 0
    if foreign.is_order(plain[opening:]):
        return SURE, opening
    best = NO, 0
    for start in [
        opening,
        *(
            boundary.end()
            for boundary in islice(phrases.BOUNDARY.finditer(plain, opening), MOST_CLAUSES)
        ),
    ]:
        before, start = plain[opening:start], skip(phrases.FILLER, plain, start)
        if phrases.OTHERS_WORDS.search(phrases.OWN_WORDS.sub("", before)):
            break
        clause = plain[start:]
        verdict = _clause(clause) or (_lasting_order(clause) if listed and not before else NO)
        if not verdict:
            continue
        if not is_explicit(clause):
            verdict = min(verdict, _after(before, plain[opening:start]))
            verdict = min(verdict, DOUBTFUL) if _is_local(clause) else verdict
            # "When writing SQL," is a part of the rule, where "thanks," is not.
            start = opening if phrases.SETTING.match(before) else start
        if verdict > best[0] and not is_temporary(phrases.LASTS.sub("", plain[start:])):
            best = verdict, start
    if best[0] < IMPLIED and (weighed := _weighed(plain, listed=listed)) > best[0]:
        return weighed, opening
    return best


def _is_question(plain: str) -> bool:
    return plain.rstrip("!").endswith(("?", "？")) and not (
        phrases.POLITE.search(plain) or phrases.TAG_QUESTION.search(plain)
    )


def _weighed(plain: str, *, listed: bool) -> Verdict:
    weight = norms.weigh(plain)
    if weight < norms.ENOUGH - 1:
        return NO
    if is_temporary(re.sub(r"^from today|\bnot \w+ this \w+", "", phrases.LASTS.sub("", plain))):
        return NO
    own = re.sub(r"\bunless [^,]*|\bi(?:'ve| have)? (?:\w+ )?(?:told you|say)", "", plain)
    if re.search(REPORTING, own) or phrases.RUNTIME.match(plain):
        return NO
    if weight + listed >= norms.ENOUGH:
        return SURE if listed or is_explicit(plain) else IMPLIED
    return FAINT


def is_temporary(plain: str) -> bool:
    return bool(phrases.TEMPORARY.search(plain))


def is_explicit(plain: str) -> bool:
    """Whether it says in so many words that it outlasts the task."""
    return bool(phrases.LASTS.search(plain) or phrases.IN_PROJECT.search(plain))


def keeps_the_last(plain: str) -> bool:
    """Whether it asks that the sentence before it be kept."""
    return bool(phrases.KEEP_THAT.match(plain, skip(phrases.FILLER, plain)))


def is_request(plain: str) -> bool:
    """Whether it asks for a piece of work."""
    return bool(opens_order(phrases.bare(plain)))


def _after(before: str, up_to_clause: str) -> Verdict:
    """The most that an order can be, given what precedes it in its sentence."""
    if phrases.TEMPORARY.search(before):
        return NO
    if phrases.RUNTIME.match(before):
        return DOUBTFUL
    if re.search(
        rf"\b(?:{phrases.MODAL}|will|would|can|that|to|you|it|i|they) (?:always|never)\b", before
    ):
        # The clause shares that subject: "it should never block, and always return".
        return NO
    if not before or phrases.SETTING.match(before):
        return SURE
    if re.search(rf"(?<!you)(?<!we) {phrases.MODAL} ", before):
        return NO
    joint = up_to_clause.split()[-1]
    if joint in ("and", "but") and not is_request(before):
        # So does "the workers start, but never pick up a job".
        return SURE if phrases.APPROVING.search(before) else NO
    return DOUBTFUL if joint == "and" else SURE


def _is_local(clause: str) -> bool:
    if clause.startswith("we "):
        return bool(phrases.POINTING.search(clause) or phrases.DESCRIBING.search(clause))
    return bool(phrases.POINTING.search(clause) or re.match(r"(?>.*? an? ).* here\W*$", clause))


def _clause(clause: str) -> Verdict:
    if label := phrases.LABEL.match(clause):
        rest = clause[label.end() :]
        # A bare "rule:" may also head a linter's finding.
        is_plain = " " in label[0].strip(" :-") and " " in rest
        return SURE if is_plain else _habit(rest) or _lasting_order(rest)
    asked = clause[skip(phrases.ASKING, clause) :]
    if opening := phrases.OPENS_LASTING.match(clause) or phrases.OPENS_LASTING.match(asked):
        clause = opening.string
        rest = clause[skip(phrases.FILLER, clause, opening.end()) :]
        if "moving" in opening[0] and re.match(r"let'?s (?!always|never|use|keep|stick)", rest):
            return NO
        if " " in rest and (opening["heading"] or re.match(r"from.*:", opening[0])):
            return SURE
        is_forecast = re.search(r"in (?:the )?future", opening[0]) and phrases.FORECAST.match(rest)
        return _habit(rest) or (NO if is_forecast else _lasting_order(rest))
    if verdict := _habit(clause):
        return verdict
    if (ending := phrases.ENDS_LASTING.search(clause)) and not phrases.NEXT_CLAUSE.search(
        clause, 0, ending.start()
    ):
        return _closed_by(clause[: ending.start()], ending[0])
    if next_time := phrases.NEXT_TIME.match(clause):
        return _imperative(clause[next_time.end() :])
    if phrases.ENOUGH_OF.match(clause):
        return NO if phrases.DEFINITE.search(clause.partition(",")[0]) else SURE
    if phrases.STOPPING.match(asked):
        habit = phrases.BOUNDARY.split(asked)[0]
        return SURE if habit.count(" ") > 1 and not phrases.DEFINITE.search(habit) else NO
    if phrases.RECURRING.match(clause) and phrases.ABOUT_WORK.search(clause.partition(",")[0]):
        return _imperative(clause.partition(", ")[2]) or _unpunctuated(clause)
    if phrases.SETTING.match(clause) and (bare := phrases.BARE_SETTING.search(clause)):
        setting = clause[: bare.start()]
        if " " in setting and not re.search(
            r"[,;:]|\b(?:i|you|it|they|to|will|would|can)$", setting
        ):
            return min(_habit(clause[bare.end() :]), _after(setting, setting))
    return NO


def _closed_by(order: str, ending: str) -> Verdict:
    if re.match(r" (?:when|every|each|any ?time)", ending):
        return _imperative(order)
    if "more" in ending:
        return _imperative(order) if re.match(r"(?:please )?(?:do not|don'?t) ", order) else NO
    if "future" in ending and (
        phrases.FORECAST.match(order) or re.search(r"\b(?:so|it|that)\b", order)
    ):
        return NO
    return _lasting_order(order, is_sure="exception" in ending)


def _habit(clause: str) -> Verdict:
    """An order with "always" or "never" before its verb."""
    asked = clause[skip(phrases.ASKING, clause) :]
    if phrases.HABIT_OF.match(asked):
        return SURE
    if always := phrases.ALWAYS.match(asked):
        # "I'd prefer if you always used…"
        return SURE if clause.startswith("i'd ") else _graded(opens_order(asked[always.end() :]))
    if asked != clause and (own := re.match(rf"(?:you|u) {phrases.EVER}", asked)):
        return _graded(opens_order(asked[own.end() :]))
    if we := phrases.WE.match(asked):
        return SURE if asked.startswith("i ") else _graded(opens_order(asked[we.end() :]))
    things = phrases.THINGS.match(asked)
    if (
        things
        and not phrases.PARTICULAR.search(things[1])
        and not phrases.BOUNDARY.search(things[1])
    ):
        if re.search(REPORTING, things[1]) or (is_request(asked) and " the " in things[1]):
            return NO
        # "…, write a test for that" makes it a part of the task.
        is_task = re.match(r"(?>.*?[,;] (?!never|always|not)).*\b(?:it|that|this)\W*$", asked)
        return DOUBTFUL if is_task or things[1].startswith(("the ", "_")) else SURE
    return NO


def _lasting_order(rest: str, *, is_sure: bool = True) -> Verdict:
    """What follows "from now on" may also be a statement of how things are to be."""
    if re.match(r"(?:when(?:ever)?|if) i (?:say|ask|tell|type|write)\b", rest):
        return SURE
    if phrases.SETTING.match(rest) and "," in rest:
        rest = rest.partition(",")[2].strip()
    if verdict := _imperative(rest):
        return verdict
    if policy := phrases.POLICY.match(rest):
        is_habit = re.match(
            r"(?:be |going to )?(?:using|doing|writing|following)|need to", policy[1]
        )
        return SURE if is_habit else _imperative(policy[1].removeprefix("going to "))
    if phrases.WISH.match(rest) and not re.match(
        r"(?:what|how|why|where|who|which|i'll|i will)\b", rest
    ):
        return SURE if is_sure or re.search(rf"^i\b|^no |{phrases.MODAL}", rest) else DOUBTFUL
    return _unpunctuated(rest) if phrases.SETTING.match(rest) else NO


def _imperative(clause: str) -> Verdict:
    asked = clause[skip(phrases.ASKING, clause) :]
    negated = phrases.NEGATED.match(asked)
    assert negated
    return (
        SURE
        if negated[0].startswith(("stop", "quit"))
        else _graded(opens_order(asked[negated.end() :]))
    )


def _unpunctuated(clause: str) -> Verdict:
    """ "whenever you add a route update the docs": a second verb, with an object."""
    words = clause.split()
    for position in range(3 if words[0] in ("after", "before", "whenever") else 4, len(words) - 1):
        is_noun = words[position - 1] in ("a", "an", "the", "new", "to", "it", "i", "you", "and")
        has_object = words[position + 1].rstrip(".!") in ("the", "a", "an", "it", "me", "sure")
        if has_object and not is_noun and opens_order(" ".join(words[position:])):
            return SURE
    return NO


def _graded(is_order: bool | None) -> Verdict:
    return DOUBTFUL if is_order is None else SURE if is_order else NO
