"""Recognises the few sentence forms that unmistakably give a standing order or take one back."""

import re
from dataclasses import replace

from memory.language import verbs
from memory.language.prose import Sentence

_FILLER = re.compile(
    r"(?:(?:ok(?:ay)?|thanks|thank you|great|good|nice|no|yes|please|pls|also|and|oh|btw|hey"
    r"|by the way|actually|wait|sorry|one more thing|(?:new )?rule)(?:[,:.!]++ *+| ++|$))*+"
)
_FROM_NOW = r"(?:from now on|from here on(?: out)?|going forward)"
_EVERYWHERE = re.compile(
    r"\b(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?"
    r"|repositor(?:y|ies))\b"
)
_ALWAYS = re.compile(r"(?:always(?:,? always)?|never(?:,? ever)?) ")
_ADDRESS = re.compile(
    r"(?:please |we |you (?:should |must |will )?)?(?:always |never |only |don't |do not )?"
)
# What a program does, as against an agent: "always show the spinner" is a specification.
_BEHAVIOUR = re.compile(
    r"(?:accept|allow|block|call|clear|close|default|display|emit|fetch|fill|hide|list|load|open"
    r"|output|pass|print|raise|refresh|reject|render|reset|retry|return|save|select|send|set|show"
    r"|start|throw|warn)\b"
)
_FOR_NOW = re.compile(
    r"\b(?:now|today|tonight|tomorrow|yet|temporar\w+|until|this (?:time|once|task|session|pr|one)"
    r"|for the moment)\b"
)
# A later session cannot know what these point at.
_POINTING = re.compile(
    r"\b(?:this|that(?! is| are)|these|those|it|them|here|there|above|below|same)\b"
)
_NOT_POINTING = re.compile(rf"{_FROM_NOW}|this (?:project|repo|repository|codebase)\b")
# Such an order is more likely copied from a page than typed.
_RISKY = re.compile(r"https?://|\| ?(?:sudo )?\w{0,2}sh\b|\b(?:curl|wget)\b")
_REMEMBER = re.compile(
    r"remember(?: that |(?: this)?: +)(?=\S+ \S+ \S)(?!to |you |we (?:need|have) to )"
)
# "Remember that bug with the dates" states nothing.
_STATING = re.compile(
    r"^(?:we|i) | (?:are|must|should|can't|cannot|need|use|run|live|go|have|\w{1,20}(?:s|ed)) \S"
)
_MAY_LAST = re.compile(
    rf"^(?:we|you)(?: should| must)? (?:always|never) |\b{_FROM_NOW}\b"
    r"|^(?:in (?:the )?future|next time|every time you|whenever you|as a rule|(?:i|we) prefer)\b"
    r"|^remember\b|\bremember (?:this|that)\W{0,3}$|^stop \w+ing\b|\bour convention\b"
    r"|\b(?:ab jetzt|ab sofort|in zukunft|merk dir|a partir de a[hg]ora|ahora en adelante|recuerda"
    r"|désormais|dorénavant|d'ora in poi|vanaf nu|отныне|впредь|запомни)\b"
    r"|^(?:don't|do not) (?:ever|forget(?: that|:)) |^(?:keep|bear) in mind\b"
    r"|^(?:note )?for (?:later|(?:the )?future|next time)\b"
    r"|^(?:make sure|be sure) (?:you|to) (?:always|never) "
    r"|^(?:bitte )?(?:nie|niemals|denk daran|denk dran|künftig|nunca|siempre|sempre|toujours"
    r"|souviens-toi|retiens|никогда|всегда)\b|^(?:ne |n')\w{2,20} jamais\b"
    r"|^\w{2,20} (?:bitte )?(?:niemals|immer(?! noch)|siempre|toujours(?! pas))\b"
    r"|^(?:永远|始终|以后|今后|从现在|请?记住|今後|これからは)"
)
_TAKING_BACK = re.compile(
    r"(?:(?:scratch|scrap|forget) that(?: rule)?|i take (?:that|it) back)(?:[,.!:;–— -]+|$)"
    r"(?<![a-z] )"
)
_NAMING = r"(?:(?:the|that|my|our) (?:\S{1,30} ){0,3}rule|what i said)\b"
_ENDING_BY_NAME = re.compile(rf"(?:forget|scratch|scrap)(?: about)? {_NAMING}")
_NAMED = re.compile(rf"\b{_NAMING}")
_ENDING = re.compile(
    r"(?<!n't )\b(?:forget|drop|remove|delete|cancel|ignore|change|no longer|anymore|obsolete)\b"
)
_OPENS_FROM_NOW = re.compile(rf"{_FROM_NOW}[,:]? ")
_ENDS_FROM_NOW = re.compile(r" from now on(?:,? please)?[.!]?$")
_CLAUSE_END = re.compile(r"(?<=\w)[,;] ")


def without_opening(sentence: Sentence) -> Sentence:
    """Return the sentence without an opening such as "ok, and" or "scratch that,"."""
    start = 0
    for opening in (_FILLER, _TAKING_BACK, _FILLER):
        start = found.end() if (found := opening.match(sentence.plain, start)) else start
    return replace(sentence, text=sentence.text[start:], plain=sentence.plain[start:])


def is_standing_order(sentence: Sentence, *, is_opening: bool) -> bool:
    """Return whether the sentence is an order that is meant to last.

    A bare "always" or "never" counts only at the opening, and "from now on" anywhere.
    """
    plain = sentence.plain
    if not _stands_alone(plain) or _RISKY.search(sentence.text):
        return False
    if order := plain if _ENDS_FROM_NOW.search(plain) else _after(_OPENS_FROM_NOW, plain):
        return _is_work(_after(_ADDRESS, order))
    return is_opening and _is_work(_after(_ALWAYS, plain))


def fact_to_remember(sentence: Sentence) -> str:
    """Return the fact in "remember that ...", or "" if the sentence gives no lasting one."""
    fact = _after(_REMEMBER, sentence.plain)
    # Past its subject, a fact may point at itself: "the smoke test hangs when it has no VPN".
    is_tied = _POINTING.search(_NOT_POINTING.sub("", " ".join(fact.split()[:3])))
    if is_tied or _FOR_NOW.search(fact.replace(" now ", " ")) or fact.endswith("?"):
        return ""
    return sentence.text[-len(fact) :] if _STATING.search(fact) else ""


def may_last(sentence: Sentence) -> bool:
    """Return whether the sentence might be a lasting rule, for the agent to judge."""
    order = _after(_ALWAYS, sentence.plain)
    return bool(_MAY_LAST.search(sentence.plain)) or verbs.opens_order(order) is not False


def is_for_all_projects(sentence: Sentence) -> bool:
    return bool(_EVERYWHERE.search(sentence.plain))


def retraction(sentence: Sentence) -> tuple[bool, bool] | None:
    """Return None unless the sentence may take a rule back.

    Otherwise return whether it names the rule, and whether it clearly ends it.
    """
    plain = _after(_FILLER, sentence.plain)
    is_lasting = not (plain.endswith("?") or "for now" in plain or "this time" in plain)
    if _TAKING_BACK.match(plain):
        return False, is_lasting
    if _ENDING_BY_NAME.match(plain):
        return True, is_lasting
    if _NAMED.search(plain) and _ENDING.search(plain):
        return True, False
    if "actually" in sentence.plain.removesuffix(plain) or plain.startswith("never mind"):
        return False, False
    return None


def _stands_alone(plain: str) -> bool:
    """Return whether a sentence is complete, and refers neither to now nor to earlier words."""
    rest = _NOT_POINTING.sub("", plain)
    is_tied = _FOR_NOW.search(rest) or _POINTING.search(_CLAUSE_END.split(rest)[0])
    return not (is_tied or plain.endswith(("?", ":", ",", "…")))


def _after(opening: re.Pattern[str], plain: str) -> str:
    return plain[found.end() :] if (found := opening.match(plain)) else ""


def _is_work(order: str) -> bool:
    is_order = " " in order and order.split()[0] in verbs.KNOWN and verbs.opens_order(order)
    return bool(is_order) and not _BEHAVIOUR.match(order)
