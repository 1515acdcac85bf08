"""What single English words mean for a statement."""

from functools import lru_cache
from typing import NamedTuple

from memory.language import choices, claims
from memory.language.verbs import words
from memory.search import terms

VERBS = words("is are has have must should can does do")
PRONOUNS = words("it its this these they their that there he she i you")
# A sentence with one of these tells of the past, a guess or a case, and asserts nothing for now.
HEDGES = words(
    """was were had did used formerly previously originally until if unless when whenever might may
    could would will maybe perhaps example eg suppose todo some sometimes or said says also
    about roughly around approximately"""
)
# What follows one of these is one of many, so another does not rule it out.
LISTING = words(
    "support supports supported accepts accept include includes offers works contains provides"
)
# The number after one of these names a thing, and is no quantity.
LABELS = words("week step chapter section figure table item issue sprint phase tier level option")
# Words that each page may use of its own subject.
GENERIC = words(
    """timeout port limit default version size value service app application server client tool
    library module component function command script job page file team owner status price handler
    endpoint class method table talk cost rate maximum minimum max min result answer meeting
    process system request response uses stores handles runs needs requires returns"""
)

_COUNTED = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_NUMBERS = {word: str(n) for n, word in enumerate(_COUNTED)} | {"once": "1", "twice": "2"}
_SECONDS = {"ms": 0.001, "millisecond": 0.001, "s": 1, "sec": 1, "second": 1, "min": 60}
_SECONDS |= {"minute": 60, "h": 3_600, "hour": 3_600, "day": 86_400, "week": 604_800}
_SECONDS |= {"month": 2_592_000, "year": 31_104_000}
_BYTES = {"byte": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "tb": 1e12}
_BYTES |= {"kib": 2**10, "mib": 2**20, "gib": 2**30, "tib": 2**40}
_UNITS = {name: (size, "s") for name, size in _SECONDS.items()}
_UNITS |= {name: (size, "b") for name, size in _BYTES.items()}
_NEGATIONS = words("not never no")
_OPPOSITES = {"disabled": "enabled", "optional": "required", "forbidden": "allowed"}
_OPPOSITES |= {"stateless": "stateful", "asynchronous": "synchronous", "private": "public"}
_OPPOSITES |= {"immutable": "mutable", "unencrypted": "encrypted", "unsupported": "supported"}
_OPPOSITES |= {"false": "true", "unsafe": "safe", "insensitive": "sensitive"}
_SAME = {"retained": "kept", "mandatory": "required", "permitted": "allowed", "nightly": "daily"}
_SAME |= {"max": "maximum", "needs": "requires", "need": "require"}
# Beyond the rules' own: one thing is only one of each line.
_RIVALS = {
    word: line
    for line in ("hourly daily weekly monthly quarterly yearly", "aws gcp azure", "tcp udp")
    for word in line.split()
}
_KEPT = words("before after over under above below with without from only all")
FILLERS = (
    (terms.STOP_WORDS - _KEPT - set(_NUMBERS))
    | VERBS
    | words("always time times longer currently now")
)


class Word(NamedTuple):
    # Empty for a word that says nothing of the topic.
    stem: str
    denies: bool
    number: str
    # How many seconds or bytes, and which of the two.
    unit: tuple[float, str] | None
    # Its rivals, and its own usual name.
    choice: tuple[str, str] | None


@lru_cache(maxsize=16_384)
def meaning(word: str) -> Word:
    if word in _NEGATIONS or word in FILLERS:
        return Word("", word in _NEGATIONS, "", _UNITS.get(word), None)
    number = word.replace(",", "") if word[0].isdigit() else _NUMBERS.get(word, "")
    usual = _OPPOSITES.get(word) or _SAME.get(word, word)
    stem = claims.stem(usual)
    choice = (_RIVALS[usual], usual) if usual in _RIVALS else choices.choice_of(stem)
    unit = _UNITS.get(word) or _UNITS.get(word.removesuffix("s"))
    # So that "retry" meets "retries".
    stem = f"{stem[:-1]}i" if stem.endswith("y") else stem
    return Word(number or stem, word in _OPPOSITES, number, unit, choice)
