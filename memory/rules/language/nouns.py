"""What a developer makes again and again, tagged so that no pattern has to list it.

A list in a pattern is compiled by each hook that meets a cue, once for each pattern that holds it.
"""

import re

from memory.rules.language.verbs import words

# In a tagged sentence. Only the first kind is never a program's own data.
CRAFT, WORK, WORKS = r"C\w+", r"[CW]\w+", r"[CW]\w+[^\Ws]s"

_CRAFT = words("commit pr branch function docstring migration dependency variable code")
_CRAFT_PAIRS = {
    "request": words("pull merge"),
    "test": words("unit integration e2e regression"),
    "message": words("commit error log"),
    "name": words("class file branch test method"),
    "string": words("facing"),
}
_WORK = words(
    """
    push merge release deploy change edit diff fix feature test method class module component
    endpoint table service script import export comment doc type reply response answer explanation
    var bugfix refactor library dep route handler helper fixture mock assertion exception hint
    annotation interface enum constant hook schema style sql css todo changelog abstraction
    """
)
_WORD = re.compile(r"([a-z0-9]+)")


def _forms(noun: str) -> tuple[str, str]:
    if noun.endswith("y") and noun[-2] not in "aeou":
        return noun, f"{noun[:-1]}ies"
    return noun, noun + ("es" if noun.endswith(("s", "x", "ch", "sh")) else "s")


_TAGGED = {
    form: tag + form
    for tag, kind in (("W", _WORK), ("C", _CRAFT))
    for noun in kind
    for form in _forms(noun)
}
_AFTER = {form: firsts for noun, firsts in _CRAFT_PAIRS.items() for form in _forms(noun)}


def tagged(plain: str) -> str:
    """Lower-case text, with a capital before each such noun."""
    # Words are at the odd positions.
    pieces = _WORD.split(plain)
    marked = [_TAGGED.get(piece, piece) for piece in pieces]
    for at in range(3, len(pieces), 2):
        if pieces[at - 2] in _AFTER.get(pieces[at], ()):
            marked[at] = f"C{pieces[at]}"
    return "".join(marked)


def untagged(text: str) -> str:
    return text.replace("C", "").replace("W", "")
