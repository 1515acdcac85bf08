"""Recognises learned rules that make no sense outside the conversation that they came from."""

import re

from memory.search import passages, terms

_LITERAL = re.compile(r"`[^`]{1,200}`|\"[^\"]{1,200}\"")
_BROKEN_OFF = re.compile(r"[:,;(…?`\"-][.!]?$|\b(?:the|an?|and|or|to|of|with|like|as)[.!]?$")
_OF_THE_MOMENT = re.compile(
    r"^let['’]?s\b|\b(?:(?<!from )now|today|yet|above|below|following|as follows|the (?:next|same"
    r"|other|previous|former|latter)|like (?:so|this|that))\b"
)
# Past the first clause, these may point at something within the rule.
_POINTING = re.compile(
    r"\b(?:th(?:is|ese|ose)(?! (?:project|repo|codebase|is an?\b))|that(?! is| are)|it(?!['’]s| is)"
    r"|them)\b"
)
_VERB = re.compile(
    r"(?:(?:we|i|you|please|always|never|only|do|not|don['’]?t|should|must|stop) )*+(?!no )\S+"
)


def is_fragment(rule: str) -> bool:
    """Return whether a rule breaks off, refers to something outside itself, or has no subject."""
    plain = _LITERAL.sub("literal", rule[:1_000]).lower().strip()
    first_clause = re.split(r"[,;.] ", plain)[0]
    if _BROKEN_OFF.search(plain) or _OF_THE_MOMENT.search(plain) or _POINTING.search(first_clause):
        return True
    rest = plain[verb.end() :] if (verb := _VERB.match(plain)) else plain
    return not set(terms.words(rest)) - passages.CHATTER - {"anymore"}
