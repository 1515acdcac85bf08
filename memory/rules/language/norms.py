"""Norms that no one phrase gives away, such as "css classes use BEM in this project".

A clause is weighed on three things, wherever in it they stand: how far it reaches, how much it
prescribes, and whether it points at the work in hand.
"""

import re

from memory.rules.language import nouns, phrases, reach
from memory.rules.language.nouns import CRAFT, WORK, WORKS
from memory.rules.language.phrases import skip
from memory.rules.language.verbs import opens_order, words

# The weight of a norm. One less may be a norm.
ENOUGH = 3
MOST_CLAUSES = 10

_NORM = r"(?:convention|standard|policy|rule|preference|style|practice|norm|guideline)s?"
# The writer calls what follows a norm, so it needs no verb.
_NAMED = re.compile(
    r"(?:^|(?<=, ))(?:(?:our|my|(?:the )?(?:team|house|project|company)(?:'s)?)"
    rf"(?: \w+)? {_NORM}(?: here| for \w+)?(?: (?:is|are)(?: to| that)?|(?=:))"
    r"|(?:the )?(?:convention|policy|rule)(?: here is(?: to| that)?| is(?: \w+)?(?=:))"
    r"|it(?:'s| is) (?:an? )?\w+ (?:policy|convention|rule) (?:to|that)|new rule(?=,)"
    r"|(?:let'?s )?make it a rule that|the way we do (?:it|things)(?: here)?(?: is|(?=:)))"
    r"(?=[:,]? (?!\w+(?:ed|ing|ent)\b|(?:in|at|on|not|too|an?|bad)\b)\S+ \S)"
    r"|(?<=, )(?:that|it)(?:'s| is) (?:the|our) (?:\w+ )?(?:convention|rule|policy)(?: here)?\W*$"
)
# Nor does what holds "from now on", unless it is news of the writer or of the program.
_DECREED = re.compile(
    r"(?!.*\b(?:i|it|this|things|everything|there|will|gonna|going to|can)\b)"
    r"(?=going forward,|.*(?:from now on|henceforth))(?:\S+ ){4}"
)
_MANNER = (
    r"(?:use|prefer|favou?r|avoid|stick|follow|keep(?!s? \w+ing)|treat|assume|ask|be|to|name"
    r"|prefix|indent|refrain|reply|answer|respond|give me|speak)"
)
# Verbs for a way of working, where others tell what the program does or what the team wants.
# Only people do the first kind.
_CUSTOMS = words("favor favour indent commit squash rebase mock force-push vendor abbreviate")
_PRACTICES = _CUSTOMS | words(
    """
    use prefer avoid stick follow keep treat name prefix allow write store put require pin wrap
    merge push lint format document test version tag sign review deploy swallow hardcode do
    """
)
_WE = re.compile(
    rf"(?:we|(?P<team>(?:our|my) team)|(?P<code>(?:this|our) {reach.OURS})) "
    r"(?:only |all |usually |normally |typically |tend to |try to |like to )?"
    r"(?P<not>do(?:es)?(?:n'?t| not) )?(?P<verb>[\w-]+) (?P<rest>.*)"
)
_SUBJECT = r"(?!(?:i|you|we|it|they|there|he|she|what|why|how|who|some)\b)(?:[\w./-]+ ){1,5}?"
_ANY = r"(?!the )(?:[\w-]+ ){0,2}?"
_DUE = rf"(?:{phrases.MODAL}|needs?|gets?|go(?:es)?|belongs?|lives?|requires?)"
_RULED = r"(?:is|are) (?:\w+ly )?(?:not allowed|forbidden|prohibited|mandatory|required)\b"
# These see a tagged clause.
_FORCES = [
    (weight, re.compile(pattern))
    for weight, pattern in (
        (3, rf"you(?:'re| are) not allowed to |{_SUBJECT}(?:is|are) (?:banned|off.limits)\W*$"),
        (3, r"(?:i|we) prefer (?!.*\bthe )\S.* (?:over|to|rather than|not) \S"),
        (3, r"(?:ask|check with)(?: me)?(?: first)? before (?:\w+ )?\w+ing\b(?! the )"),
        (3, r"(?:you (?:don'?t|do not) (?:need|have)|no need) to ask (?:\w+ )?before \w+ing"),
        (3, rf"(?!Ccode){_ANY}{CRAFT}(?: \w+s)? (?:{phrases.MODAL}|belongs?) "),
        (
            3,
            rf"(?:(?:all |every |each |any )?new {_ANY}{WORK}|(?:all|every) {_ANY}{CRAFT}) {_DUE} ",
        ),
        (3, rf"(?:all|every) {_ANY}{WORK} (?:must|ha(?:ve|s) to|needs? an?) "),
        (3, r"W(?:test|component|classe|method|module|import)s (?:should|must)(?:n't| not| only) "),
        (3, r"i(?:'d| would)? (?:want|like|expect) (?:all|any|every) future "),
        (3, rf"(?=.*C){_ANY}{WORKS} (?:(?:to|on|in) \w+ )?{_RULED}"),
        (1, r"i(?:'d| would)? (?:prefer|expect|like|hate|use|don'?t (?:want|like)) (?!to )"),
        (1, rf"(?:only )?{_MANNER} |(?:do not|don'?t) (?!know|see|think|have|get|worry|under)"),
        (1, r"only (?:[CW]\w+|run|delete|install|touch|add)\b|check with me|you can \w+ "),
        (1, r"no (?!one|idea|problem|need|luck|errors?|Wchange)(?!.*\b(?:is|are|\w+ed)\b)\S+ \S"),
        (1, rf"(?:{_SUBJECT}|you |we )?(?:{phrases.MODAL} |may not|{_RULED})|it(?:'s| is) forbid"),
        (1, rf"{_ANY}(?:{WORK}|work) (?:{_DUE}|(?:use|follow|start|end|happen)s?) "),
        (
            1,
            rf"{_SUBJECT}(?:is|are) (?:\w+case|written|named|stored|kept|wrapped|prefixed|pinned"
            r"|squashed|typed|absolute|immutable|utc|\w+-only)\b",
        ),
    )
]
# It chooses between two ways, or speaks of a kind of thing and not of one.
_GENERAL = re.compile(
    rf"\b(?:instead of|rather than|over)\b|, not? |(?<!the )\b{WORKS}\b|\bfor all (?!the |of )"
)
_AT_HAND = re.compile(
    r"\b(?:this|these|those|here|there(?!')|now|yet|still|already|again"
    r"|that(?! we| you))\b"
    r"|^use \S+ to |\bin [\w/]+\.(?:py|[jt]sx?|go|rs|rb|java)\b"
    r"|\b(?:for|in) the (?:new|old|current)\b"
)
_IT, _IF = re.compile(r"\b(?:it|them)\b"), re.compile(r"(?:if|when) ")
# It tells what happens or happened.
_EVENT = re.compile(
    r"\b(?:was|were|had|did|didn'?t|isn'?t|aren'?t|doesn'?t(?! use| do | allow)|won'?t|can'?t"
    r"|but(?! in general)|why|which|seems?|keeps \w+ing|^we do(?:n'?t| not) use \w+ any ?more\W*$"
    r"|(?<!\ba )(?:fail|crash|break|hang|pass)(?:s|es|ed|ing)?|broken?|(?<!^)wrong|slow|flaky|stuck"
    r"|missing|be (?:fine|ok|green|done|enough|able)|might|maybe|probably|could)\b"
)
_PROGRAM = re.compile(
    r"\b(?:users?(?!-)|customers?|visitors?|page|screen|button|modal|click\w*|shows?"
    r"|(?<!early )(?<!plicit )returns?|display\w*|render\w*|rows?|items?|retr(?:y|ies))\b"
)
# It asks for no work, only that what was said be followed.
_ABIDE = re.compile(r"(?:stick|keep) (?:to|with|it) (?:that|this|it)\b|follow (?:that|this|it)\W*$")
_OPENER = re.compile(r"(?:(?:ok(?:ay)?|also|and|so|oh|btw|hmm|well|anyway|please|just),? )*")
_BREAK = re.compile(r"[;:] | [-–—] |, (?!not? )| (?=(?:and|so) )")


def weigh(plain: str) -> int:
    """Reach that has a clause to itself, as "in general," has, counts for the whole sentence."""
    if _EVENT.search(plain):
        return 0
    named, is_named = _NAMED.subn("\3", plain[skip(_OPENER, plain) :])
    is_named += bool(_DECREED.match(plain))
    parts = [_parted(part) for part in _BREAK.split(reach.marked(named))[:MOST_CLAUSES]]
    shared = sum(far for far, clause in parts if not clause)
    best, has_task, is_led = 0, False, False
    for far, clause in parts:
        if phrases.KEEP_THAT.match(clause) or _ABIDE.match(clause):
            shared, best = shared + 1, best + bool(best)
            continue
        force = _force(clause)
        if force or is_named or (force == 0 and shared + far >= ENOUGH):
            best = max(best, shared + far + (force or 0) - _against(clause, plain, shared + far))
        elif force == 0 or (best == ENOUGH and clause.startswith(("it ", "the ", "now "))):
            has_task = True
        elif is_led and clause:
            # "When running tests, pytest prints a warning, remove it": the reach is the report's.
            shared = 0
        is_led = bool(far and not clause)
    return min(best, ENOUGH - 1) if has_task else best


def _parted(part: str) -> tuple[int, str]:
    """A marked clause as its reach and its words."""
    clause = phrases.bare(" ".join(reach.MARK.sub("", part).split()))
    return sum(map(ord, reach.MARK.findall(part))), clause if clause.strip(".! ") else ""


def _against(clause: str, plain: str, far: int) -> int:
    """How much a clause points at the work in hand, or at the program."""
    if we := _WE.match(clause):
        # Where we work, "here" is the project.
        clause = re.sub(r" here(?=\W*$|,)", "", we["rest"])
    elif far and not opens_order(clause.removeprefix("don't ").removeprefix("do not ")):
        clause = re.sub(r"^it(?:'s| is) | here\W*$", "", clause)
    # After "if you add a flag,", "it" is that flag.
    has_referent = _IF.match(plain) or (far > 1 and clause.startswith(("don't", "dont", "do not")))
    points = _AT_HAND.search(clause) or (_IT.search(clause) and not has_referent)
    return 2 * bool(points) + bool(_PROGRAM.search(clause))


def _force(clause: str) -> int | None:
    """How much a clause prescribes: 0 for a plain order, and None for what is no order."""
    tagged = nouns.tagged(clause)
    forces = [_practice(we)] if (we := _WE.match(clause)) else []
    for weight, pattern in _FORCES:
        if pattern.match(tagged):
            forces.append(weight + (weight == 1 and bool(_GENERAL.search(tagged))))
            break
    return max(forces, default=0) or (0 if opens_order(clause.removeprefix("only ")) else None)


def _practice(we: re.Match[str]) -> int:
    """How much "we squash commits" prescribes."""
    verb, rest = we["verb"], we["rest"]
    if verb not in _PRACTICES and verb.removesuffix("s") not in _PRACTICES:
        return int(bool(opens_order(f"{verb} {rest}")))
    if we["code"] and not we["not"]:
        return 1
    is_definite = rest.startswith(("the ", "it ", "that ", "this ", "a ", "an ", "to ", "up "))
    if we["team"] or (verb == "follow" and re.search(r"style|convention|standard|guide", rest)):
        return 3
    if verb in _CUSTOMS:
        return 3
    if we["not"] and verb in ("use", "allow"):
        return 2 if is_definite else 3
    is_general = _GENERAL.search(nouns.tagged(rest)) and not is_definite
    return 3 if is_general or (verb == "avoid" and not is_definite) else 2
