"""How far a phrase carries an order beyond the task: in time, over a project, or over all cases."""

import re

from memory.rules.language import nouns, phrases
from memory.rules.language.nouns import WORK, WORKS

OURS = r"(?:repo(?:sitory)?|monorepo|project|code ?base|team|company|org|shop)"
# While a sentence is weighed, each phrase of reach stands as one character: its weight.
MARK = re.compile("[\1-\3]")


def _compiled(*weighed: tuple[int, str]) -> list[tuple[str, re.Pattern[str]]]:
    return [(chr(weight), re.compile(rf"\b(?:{one})(?![\w'-])")) for weight, one in weighed]


# Work that recurs. These see a tagged sentence.
_OCCASIONS = _compiled(
    (
        3,
        r"(?:when|if|^after|^before) (?:\w+ing|you(?:'re| are| ever)? (?!find|see|spot)\w+)"
        rf"(?: on| with)? (?:an?|any(?! Wchanges)|new) (?:\w+ )??{WORK}(?: {WORK})?"
        # What the agent does to any one of a kind, whatever the kind.
        r"|^(?:when|if|after|before|once) you(?:'re| ever)? W?(?:add|change|edit|touch|modify|fix"
        r"|create|introduce|finish|complete|done with) (?:an?|any) [\w. -]{1,40}(?=,)"
        rf"|^when (?:\w+ing|you \w+) (?:(?!th|my|our)\w+ )?(?:{WORKS}|Ccode|things)"
        r"|(?:before|after|at the (?:start|beginning|end) of) (?:every|each|any) (?:\w+ )?"
        rf"(?:(?!Wtest|Wdeploy){WORK}|task|turn)(?: you \w+)?"
        rf"|^for (?:every|each|any) (?:new {WORK}|bug Wfix|{WORK} you \w+)",
    ),
    (
        2,
        rf"when (?:\w+ing (?:\w+ )?{WORKS}|writing \w+)"
        r"|(?:any|every|all)(?:thing|(?: the)? \w+) (?:that )?you (?:write|add|create|generate)"
        r"|for anything (?:new|that \w+s \w+|\w+.related)|or anywhere else"
        rf"|(?:whenever|(?:every|each|any) ?time)(?= (?:an? |you \w+ (?:an? |the )?){WORK})"
        rf"|(?:before|after|with) (?:every|each|any) (?:\w+ )?{WORK}"
        rf"|(?:in|for|to) (?:all (?:of )?your|all new|any new) (?:\w+ )?{WORK}",
    ),
)
# Each of those holds one of these, which are quicker to look for.
_SIGNS_OF_OCCASION = ("when", "if ", "after", "before", "once", "every", "each", "any", "all")
_SCOPES = _compiled(
    # The time to come.
    (
        3,
        r"^from today|now (?:or|and) (?:in the future|later|ever)|^in general"
        r"|not (?:just|only) (?:this (?:time|once)|now|here|today)(?:,? but \w+(?: general)?)?"
        r"|(?<=, )(?:permanently|forever|for good)"
        r"|(?:when(?:ever)?|if) i (?:ask(?: you)?(?: for| to)|say) (?!the )[^,]{1,40}(?=,)",
    ),
    # The whole project.
    (
        2,
        rf"(?:in|for|on|across|throughout) (?:(?:this|our|my) (?:whole |entire )?{OURS}|our code)"
        r"(?=\W*$|[,;:]| (?:we|use|please|always|never|do|don'?t|prefer|avoid|only|all|are|is"
        r"|must|should|\w+s (?:are|go|must|should))\b)"
        r"|(?:around |^)here(?=,? we)|(?:project|repo|team).wide"
        # A fact of the project, and what it rules out.
        rf"|^(?:(?:this|our) {OURS} (?:uses|is on)|we(?:'ve| have)? (?:use|switched to|moved to))"
        r" [^,]{1,40}(?=, so (?:don'?t|do not|no) )",
    ),
    # Every case but the exceptions.
    (
        2,
        r"^by default(?!,? (?:the|it)\b)|^default(?= to (?!.* (?:if|when) ))"
        r"|in general|generally(?! \w+ should)"
        r"|no exceptions|^in all cases|(?<=, )(?:period|full stop)(?=\W*$)"
        r"|(?:when|whenever|where|wherever) (?:possible|you can)|(?:when|if) (?:in doubt|unsure)"
        r"|(?:unless (?:i |you're )?|(?:when|if) i )(?:\w+ly )?(?:say|tell|ask|told|asked)"
        r"(?: [\w']+){0,4}"
        r"|without (?:asking|checking with|telling me|being (?:asked|told)|running (?:the )?"
        r"(?:tests|lint\w*)|(?:my )?(?:ok|approval|permission|sign.?off))",
    ),
    # The writer wants it remembered, or has said it before.
    (
        2,
        r"^(?:remember(?: this)?|keep in mind|bear in mind|make a note|reminder|for the record"
        r"|(?:add|save) (?:this )?to (?:your )?memory)(?: for later)?(?: that|(?=[:,]| we))"
        r"|^(?:i(?:'ve| have)? (?:already )?told you|i keep telling you)(?: before| already)?",
    ),
    (1, r"always|never|ever|everywhere|anywhere|any ?more|no longer|by default"),
)


def marked(plain: str) -> str:
    """The sentence, with a mark in place of each phrase of reach."""
    text = phrases.LASTS.sub(_lasting, plain)
    if any(sign in text for sign in _SIGNS_OF_OCCASION):
        text = nouns.tagged(text)
        for mark, pattern in _OCCASIONS:
            text = pattern.sub(mark, text)
        text = nouns.untagged(text)
    for mark, pattern in _SCOPES:
        text = pattern.sub(mark, text)
    return text


def _lasting(found: re.Match[str]) -> str:
    before, after = found.string[: found.start()], found.string[found.end() :]
    # "Dates in the future" and "moving forward a page" are not the time to come.
    if found[0].startswith("moving"):
        is_time = not before and after.startswith((" let", ","))
    else:
        is_time = not (found[0].startswith("in the future") or before.endswith("s "))
    is_whole = not (before[-1:].isalnum() or after[:1].isalnum())
    return "\3" if is_time and is_whole else found[0]
