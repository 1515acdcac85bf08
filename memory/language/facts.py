"""Detects that two short facts disagree, as "CI runs Node 18" and "CI runs Node 20" do."""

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
# After these, a subject can have several values: a shop uses both Stripe and Redis. Two values
# disagree only if they are numbers, or known alternatives such as npm and pnpm.
_OTHER_VERBS = words(
    """runs run uses use needs need requires require has have takes take times retries keeps keep
    allows targets target costs lasts holds does do"""
)
# Ignored, because they vary between wordings of one fact.
_WORDING = words("version v now currently been set instead anymore actually")
# "Staging runs Postgres 16" and "the staging database is Postgres 16" have one subject.
_GENERIC_NOUNS = frozenset(meaning(word).stem for word in words("database server engine runtime"))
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
    # The words after the verb, without the numbers and names.
    predicate: frozenset[str]
    numbers: tuple[str, ...]
    names: frozenset[str]
    # The groups of alternatives that its names belong to, such as package managers.
    families: frozenset[str]
    is_exclusive: bool
    # It says where or when, as "is in Frankfurt" does, and not what.
    is_where_or_when: bool
    is_negated: bool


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
    tokens = [{"db": "database"}.get(word.lower(), word.lower()) for word in written]
    verb = next((n for n, word in enumerate(tokens) if word in _EXCLUSIVE | _OTHER_VERBS), 0)
    is_hedged = not (HEDGES - {"was", "were"}).isdisjoint(tokens) or not LISTING.isdisjoint(tokens)
    if not verb or is_hedged or tokens[0] in PRONOUNS or sentence.endswith("?"):
        return None
    subject = {
        meaning(word).stem for word in tokens[:verb] if word not in {*_WORDING, "was", "were"}
    }
    predicate, numbers, names, families = set[str](), list[str](), set[str](), set[str]()
    is_where_or_when = False
    for index, word in enumerate(tokens[verb + 1 :], verb + 1):
        known = meaning(word)
        if known.unit and numbers and meaning(tokens[index - 1]).number:
            numbers[-1] = _amount(numbers[-1], *known.unit)
        elif word in ("in", "on", "at") and not (predicate or numbers or names):
            is_where_or_when = True
        elif not known.stem or word in _WORDING | _EXCLUSIVE | _OTHER_VERBS:
            continue
        elif (known.number or re.match(r"v\d", word)) and tokens[index - 1] not in LABELS:
            numbers.append(known.number or word[1:])
        elif known.choice:
            families.add(known.choice[0])
            names.add(known.choice[1])
        elif not written[index].islower() or not word.replace("-", "").isalpha():
            names.add(word.strip("`"))
        else:
            predicate.add(known.stem)
    return Fact(
        frozenset(subject - {""}),
        frozenset(predicate),
        tuple(numbers),
        frozenset(names),
        frozenset(families),
        is_exclusive=tokens[verb] in _EXCLUSIVE,
        is_where_or_when=is_where_or_when,
        is_negated=sum(meaning(word).denies for word in tokens) % 2 == 1,
    )


def _amount(number: str, size: float, unit: str) -> str:
    is_plain = re.fullmatch(r"\d{1,15}(?:\.\d{1,15})?", number)
    return f"{float(number) * size:g}{unit}" if is_plain else number


def _differ(a: Fact, b: Fact) -> bool:
    """Return whether facts on one topic differ by a negation, an exclusive name or one number."""
    topics = [fact.subject | fact.predicate for fact in (a, b)]
    if a.families & b.families or (a.names and a.names == b.names):
        topics = [topic - _GENERIC_NOUNS for topic in topics]
    if topics[0] != topics[1] or (a.subject and a.subject.isdisjoint(b.subject)):
        return False
    if a.is_negated or b.is_negated:
        return a.is_negated != b.is_negated and (a.names, a.numbers) == (b.names, b.numbers)
    if a.names - b.names and b.names - a.names:
        are_rivals = len(a.names ^ b.names) == 2 and a.families and a.families == b.families
        is_one_slot = a.is_exclusive and b.is_exclusive and a.is_where_or_when == b.is_where_or_when
        return bool(a.subject and (are_rivals or (is_one_slot and not (a.families or b.families))))
    differing = [pair for pair in zip(a.numbers, b.numbers, strict=False) if not _agree(*pair)]
    is_comparable = len(a.numbers) == len(b.numbers) and a.names == b.names
    return is_comparable and bool(a.subject or a.names) and len(differing) == 1


def _agree(one: str, other: str) -> bool:
    """Return whether two numbers agree, as versions 16.2 and 16 do."""
    return f"{one}.".startswith(f"{other}.") or f"{other}.".startswith(f"{one}.")
