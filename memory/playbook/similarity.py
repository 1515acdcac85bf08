"""Decides whether two wordings are one rule.

A wrong yes would credit the wrong rule, so it errs towards no.
"""

import re
from difflib import SequenceMatcher

from memory.search import terms

CHARS_READ = 2_000
LEAST_SHARED = 0.85

_NEGATION = re.compile(
    r"\b(?:never|avoid|stop|cannot|dont|instead of|rather than|\w{1,6}n['’]t)\b", re.IGNORECASE
)
# A "no" that opens a sentence answers the agent, and negates nothing.
_OPENING_NO = re.compile(r"^(?:no|nope)\s?[,.!:;—-]+", re.IGNORECASE)
_FILLER = frozenset({"always", "please", "must", "just", "here", "again", "remember"})
_DIRECTIONS = frozenset({"from", "to", "into"})
_DECISIVE = frozenset({"not", "no", "without", "only", "except", "unless", "before", "after"})


def is_same(one: str, other: str) -> bool:
    """Return whether both have the same words in order. A few may be added, but none replaced."""
    first, second = _gist(one), _gist(other)
    matcher = SequenceMatcher(None, first, second, autojunk=False)
    if not first or matcher.quick_ratio() < LEAST_SHARED:
        return False
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    extra = [word for _, a, b, c, d in changes for word in first[a:b] + second[c:d]]
    return (
        {change[0] for change in changes} in (set(), {"insert"}, {"delete"})
        and not any(word in _DECISIVE or word.isdigit() for word in extra)
        and matcher.ratio() >= LEAST_SHARED
    )


def _gist(rule: str) -> list[str]:
    words = terms.words(_NEGATION.sub("not", _OPENING_NO.sub("", rule[:CHARS_READ])))
    ignored = (terms.STOP_WORDS | _FILLER) - _DIRECTIONS
    # A single letter may be a flag, as in `-m`.
    kept = (word for word in words if word not in ignored or (len(word) == 1 and word not in "ai"))
    return [word.removesuffix("s") if len(word) > 4 else word for word in kept]
