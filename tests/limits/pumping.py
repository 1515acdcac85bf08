"""Texts that make a regular expression work hard, derived from the expression itself.

A backtracking engine is slow where a repeat takes a long run and what follows then fails, or
where a search starts such a run again and again. So for each repeat this gives the text that leads
to it, and the pieces that it takes.
"""

import re
import string
from functools import cache
from re import _constants as op
from re import _parser

# Tried in this order for a class of characters, after those that the pattern itself names.
USUAL = " a\n0A.-_/\t" + string.punctuation + "é\u4e2d\x80\xa1\x01"
REPEATS = (op.MAX_REPEAT, op.MIN_REPEAT, op.POSSESSIVE_REPEAT)
ONE_CHARACTER = (op.LITERAL, op.NOT_LITERAL, op.IN, op.ANY)
# A repeat that stops before this many rounds costs a small constant.
FEW_ROUNDS = 300
MOST_WAYS = 8
ENDINGS = ("\0", "\n\0!")
_CATEGORIES = {
    value[1][0][1]: key for key, value in _parser.CATEGORIES.items() if value[0] is op.IN
}


def recipes(pattern):
    """Each is a start, a piece to repeat, and an ending."""
    source = pattern.pattern
    source = source.decode("latin-1") if isinstance(source, bytes) else source
    parsed = _parser.parse(source, pattern.flags & ~re.LOCALE)
    named = "".join(dict.fromkeys(map(chr, _literals(parsed))))
    marks = "".join(mark for mark in named if not mark.isalnum())
    found = {}
    for lead, piece in _Walk(marks, named).runs(parsed, [""]):
        for start, pumped in ((lead, piece), ("", lead + piece), ("", lead), (lead, piece + lead)):
            if pumped:
                found |= dict.fromkeys((start, pumped, ending) for ending in ENDINGS)
    return list(found)


def pumped(recipe, size):
    start, piece, ending = recipe
    return start + piece * (size // len(piece)) + ending


class _Walk:
    def __init__(self, marks, named):
        self.alphabet = "".join(dict.fromkeys(USUAL[:4] + marks + USUAL + named))

    def runs(self, nodes, leads):
        """For each long repeat among `nodes`: a text that reaches it, and a piece that it takes."""
        for kind, value in nodes:
            if kind in REPEATS and value[1] > FEW_ROUNDS:
                pieces = self.ways(value[2], wide=True)
                yield from ((lead, piece) for lead in leads for piece in pieces)
            for inner in _children(kind, value):
                yield from self.runs(inner, leads)
            leads = _joined(leads, self.ways_of(kind, value, wide=False), most=3)

    def ways(self, nodes, *, wide):
        """Some texts that `nodes` match. `wide` asks for several characters of each class."""
        texts = [""]
        for kind, value in nodes:
            texts = _joined(texts, self.ways_of(kind, value, wide=wide), most=MOST_WAYS)
        return texts

    def ways_of(self, kind, value, *, wide):
        if kind in ONE_CHARACTER:
            hashable = tuple(value) if kind is op.IN else value
            return _members(kind, hashable, self.alphabet)[: MOST_WAYS if wide else 2]
        if kind in REPEATS:
            least, _, inner = value
            once = [way * max(least, 1) for way in self.ways(inner, wide=wide)]
            return once if least else ["", *once]
        if kind in (op.ASSERT, op.ASSERT_NOT) or not (inner := _children(kind, value)):
            return [""]
        each = [self.ways(nodes, wide=wide) for nodes in inner]
        return [ways[at] for at in range(MOST_WAYS) for ways in each if at < len(ways)]


def _joined(heads, tails, *, most):
    """Every head and every tail once, rather than every pair."""
    count = min(max(len(heads), len(tails)), most)
    pairs = (heads[at % len(heads)] + tails[at % len(tails)] for at in range(count))
    return list(dict.fromkeys(pairs))


def _children(kind, value):
    if kind is op.BRANCH:
        return value[1]
    if kind is op.ATOMIC_GROUP:
        return [value]
    if kind is op.GROUPREF_EXISTS:
        return [nodes for nodes in value[1:] if nodes]
    return [value[-1]] if kind in (*REPEATS, op.SUBPATTERN, op.ASSERT, op.ASSERT_NOT) else []


def _literals(nodes):
    for kind, value in nodes:
        if kind in (op.LITERAL, op.NOT_LITERAL):
            yield value
        elif kind is op.RANGE:
            yield value[0]
        for inner in [value] if kind is op.IN else _children(kind, value):
            yield from _literals(inner)


@cache
def _members(kind, value, alphabet):
    if kind is op.LITERAL:
        return [chr(value)]
    return [one for one in alphabet if _takes(kind, value, one)] or ["\0"]


def _takes(kind, value, one):
    if kind is op.IN:
        return (value[0][0] is op.NEGATE) != any(_takes(*item, one) for item in value)
    if kind is op.RANGE:
        return value[0] <= ord(one) <= value[1]
    if kind is op.CATEGORY:
        return bool(re.match(_CATEGORIES[value], one))
    if kind in (op.LITERAL, op.NOT_LITERAL):
        return (ord(one) == value) == (kind is op.LITERAL)
    return kind is op.ANY
