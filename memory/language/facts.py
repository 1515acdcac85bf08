"""Detects that two short facts make the same statement with different values."""

import re
from functools import lru_cache
from typing import NamedTuple

from memory.language.verbs import words
from memory.language.vocabulary import HEDGES, LABELS, LISTING, PRONOUNS, meaning

LONGEST = 300

# After one of these verbs, a subject can have only one value.
_EXCLUSIVE = words(
    """is are lives live listens listen starts start ends expires expire defaults moved changed
    switched upgraded renamed ist sind est sont es"""
)
# After these, only a number or a known rival rules out another: a shop uses both Stripe and Redis.
_OTHER_VERBS = words(
    """runs run uses use needs need requires require has have takes take times retries keeps keep
    allows targets target costs lasts holds does do"""
)
# Ignored, because they vary between wordings of one fact.
_WORDING = words("version v now currently been set instead anymore actually")
# "Staging runs Postgres 16" and "the staging database is Postgres 16" have one subject.
_ROLES = frozenset(meaning(word).stem for word in words("database server engine runtime"))
_SENTENCE_END = re.compile(r"[.!;]\s|\n")
_ASIDE = re.compile(
    r"\([^()]{0,80}\)|\bfrom \S{1,40}(?: \d\S{0,20})?(?= to )|(?:, not|, up from|, so| instead of"
    r"| because| since| as of| - | — ).*"
)
_WORD = re.compile(r"`[^`]{1,200}`|[\w/~$@](?:[\w/.:@+-]{0,200}[\w/])?")
_DENIAL = re.compile(r"n['’]t\b")


class Fact(NamedTuple):
    """A sentence parsed into its subject and the values that it gives."""

    subject: frozenset[str]
    # What is said of the subject, less the values.
    frame: frozenset[str]
    numbers: tuple[str, ...]
    names: frozenset[str]
    # The families of the known choices among its names, such as that of npm and pnpm.
    families: frozenset[str]
    is_exclusive: bool
    # It says where or when, as "is in Frankfurt" does, and not what.
    is_place: bool
    is_denied: bool


@lru_cache(maxsize=1024)
def stated_in(text: str) -> tuple[Fact, ...]:
    """Return the facts in a short text. A long text gives none."""
    sentences = _SENTENCE_END.split(text) if len(text) <= LONGEST else ()
    return tuple(filter(None, map(_fact, sentences)))


def contradict(one: str, other: str) -> bool:
    """Return whether the two texts give different values for one thing."""
    ours, theirs = stated_in(one), stated_in(other)
    return any(_differ(a, b) for a in ours if a not in theirs for b in theirs if b not in ours)


def _fact(sentence: str) -> Fact | None:
    written = _WORD.findall(_ASIDE.sub("", _DENIAL.sub(" not", sentence)))
    said = [{"db": "database"}.get(word.lower(), word.lower()) for word in written]
    verb = next((n for n, word in enumerate(said) if word in _EXCLUSIVE | _OTHER_VERBS), 0)
    is_hedged = not (HEDGES - {"was", "were"}).isdisjoint(said) or not LISTING.isdisjoint(said)
    if not verb or is_hedged or said[0] in PRONOUNS or sentence.endswith("?"):
        return None
    subject = {meaning(word).stem for word in said[:verb] if word not in {*_WORDING, "was", "were"}}
    frame, numbers, names, families = set[str](), list[str](), set[str](), set[str]()
    is_place = False
    for place, word in enumerate(said[verb + 1 :], verb + 1):
        known = meaning(word)
        if known.unit and numbers and meaning(said[place - 1]).number:
            numbers[-1] = _amount(numbers[-1], *known.unit)
        elif word in ("in", "on", "at") and not (frame or numbers or names):
            is_place = True
        elif not known.stem or word in _WORDING | _EXCLUSIVE | _OTHER_VERBS:
            continue
        elif (known.number or re.match(r"v\d", word)) and said[place - 1] not in LABELS:
            numbers.append(known.number or word[1:])
        elif known.choice:
            families.add(known.choice[0])
            names.add(known.choice[1])
        elif not written[place].islower() or not word.replace("-", "").isalpha():
            names.add(word.strip("`"))
        else:
            frame.add(known.stem)
    return Fact(
        frozenset(subject - {""}),
        frozenset(frame),
        tuple(numbers),
        frozenset(names),
        frozenset(families),
        is_exclusive=said[verb] in _EXCLUSIVE,
        is_place=is_place,
        is_denied=sum(meaning(word).denies for word in said) % 2 == 1,
    )


def _amount(number: str, size: float, unit: str) -> str:
    is_plain = re.fullmatch(r"\d{1,15}(?:\.\d{1,15})?", number)
    return f"{float(number) * size:g}{unit}" if is_plain else number


def _differ(a: Fact, b: Fact) -> bool:
    topics = [fact.subject | fact.frame for fact in (a, b)]
    if a.families & b.families or (a.names and a.names == b.names):
        topics = [topic - _ROLES for topic in topics]
    if topics[0] != topics[1] or (a.subject and a.subject.isdisjoint(b.subject)):
        return False
    if a.is_denied or b.is_denied:
        return a.is_denied != b.is_denied and (a.names, a.numbers) == (b.names, b.numbers)
    if a.names - b.names and b.names - a.names:
        are_rivals = len(a.names ^ b.names) == 2 and a.families and a.families == b.families
        is_one_slot = a.is_exclusive and b.is_exclusive and a.is_place == b.is_place
        return bool(a.subject and (are_rivals or (is_one_slot and not (a.families or b.families))))
    differing = [pair for pair in zip(a.numbers, b.numbers, strict=False) if not _agree(*pair)]
    is_comparable = len(a.numbers) == len(b.numbers) and a.names == b.names
    return is_comparable and bool(a.subject or a.names) and len(differing) == 1


def _agree(one: str, other: str) -> bool:
    """Return whether two numbers agree, as versions 16.2 and 16 do."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")
