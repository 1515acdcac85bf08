"""Extracts what a page asserts when it is saved, so that `lint` need not read every body.

A statement is a sentence split into its topic and its value. "The gateway retries twice" and "The
gateway retries 3 times" have one topic and two values.
"""

import re
import zlib
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from memory.language.vocabulary import (
    FILLERS,
    GENERIC,
    HEDGES,
    LABELS,
    LISTING,
    PRONOUNS,
    VERBS,
    meaning,
)
from memory.wiki import markup

MAX_STATEMENTS = 100
SENTENCE_CHARS = 240

_SENTENCE = re.compile(r"(?:[^.!?;\n]++|[.!?;](?=\S)|\n(?=[a-z]))++[.!?]?")
_MARKER = re.compile(r"\s*+(?:(?:[-*+>]|\d{1,3}\)|\**(?:Note|Important)\**:\**)\s++)*+")
_WORD = re.compile(r"\d++(?:[.,:]\d++)*+|[^\W\d]\w*+")
_AMOUNT = re.compile(r"\d{1,15}(?:\.\d{1,15})?")
_NOT = re.compile(r"(?:\bca|\bwo|(?<=\w))n['’]t\b|\bcannot\b")
_ORDER = re.compile(r"(?:we )?(?:always|never|do not|don['’]t|use|prefer|avoid)\b")
# A reference, a reason or a second clause. Other brackets may hold a setting, as "(staging)".
_ASIDE = re.compile(r" \(see [^()]*+\)|(?:, (?:see|so|which|since|and it|but it)| because) .*")
_SETS = re.compile(r" (?:=|is) ")
# Phrases that allow one answer only, so that a different answer is a contradiction.
_ONLY_ONE = re.compile(
    r"\b(?:(?:owned|maintained) by|written in|(?:hashed|signed) with|licensed under"
    r"|default \w+ is|defaults to) "
)


class Statement(NamedTuple):
    """Holds one sentence's hashed topic, value and offsets.

    `topic` is 0 for an instruction such as "Never use npm", which is compared as rules are.
    """

    topic: int
    value: str
    start: int
    end: int


def of(title: str, body: str, parts: markup.MarkdownLayout) -> list[Any]:
    """Return a page's statements as lists, ready to be stored as JSON."""
    found = (one for span in _sentences(body, parts) for one in _statements_in(title, body, span))
    return [list(one) for one in islice(found, MAX_STATEMENTS)]


def _sentences(body: str, parts: markup.MarkdownLayout) -> Iterator[markup.TextSpan]:
    for paragraph in parts.paragraphs:
        if not body[paragraph.start : paragraph.end].lstrip().startswith(">"):
            for match in _SENTENCE.finditer(body, *paragraph):
                if 4 < len(match[0]) <= SENTENCE_CHARS and not match[0].endswith("?"):
                    marker = _MARKER.match(body, *match.span())
                    yield markup.TextSpan(marker.end() if marker else match.start(), match.end())


def _statements_in(title: str, body: str, span: markup.TextSpan) -> Iterator[Statement]:
    written = body[span.start : span.end].lower()
    if written.startswith(("see ", "[ ] ")) or "~~" in written:
        return
    sentence = markup.plain(written, lambda link: _as_a_name(link.name.partition("#")[0]))
    is_order = _ORDER.match(sentence)
    if "'" in sentence or "’" in sentence or "cannot" in sentence:
        sentence = _NOT.sub(" not", sentence)
    tokens = _WORD.findall(sentence)
    if len(tokens) < 2 or not HEDGES.isdisjoint(tokens):
        return
    if is_order:
        yield Statement(0, "", *span)
        # "We never deploy on Fridays" also denies "We deploy on Fridays", which is no order.
        if tokens[0] != "we" or "use" in tokens:
            return
    if ("," in sentence or "(" in sentence or "because" in tokens) and _ASIDE.search(sentence):
        sentence = _ASIDE.sub("", sentence)
        tokens = _WORD.findall(sentence) or tokens
    topic, value = _split(sentence, tokens)
    is_setting = len(topic) == 1 and "_" in topic[0] and value and _SETS.search(sentence)
    if len(topic) < 2 and not is_setting:
        return
    if not (is_setting or _names_its_subject(written, tokens)):
        topic = [*_stems_of(title), *topic]
    # With no value to go by, "A calls B" must not pass for "B calls A".
    words = sorted(set(topic)) if value.lstrip("!") else dict.fromkeys(topic)
    yield Statement(zlib.crc32(" ".join(words).encode()) or 1, value, *span)


def _as_a_name(title: str) -> str:
    """Mark the numbers in a title, so that the 2 in "Queue 2" is not read as a quantity."""
    return re.sub(r"\b(?=\d)", "n", title)


@lru_cache(maxsize=8)
def _stems_of(title: str) -> tuple[str, ...]:
    named = _WORD.findall(_as_a_name(title.lower()))
    return tuple(stem for word in named if (stem := meaning(word).stem))


def _verb_of(tokens: list[str]) -> int | None:
    if VERBS.isdisjoint(tokens):
        return None
    return next(n for n, word in enumerate(tokens) if word in VERBS)


def _split(sentence: str, tokens: list[str]) -> tuple[list[str], str]:
    """Split a sentence into its topic's words and its value.

    The value is its numbers and its choices among alternatives, after a `!` if the sentence is
    negated.
    """
    topic, values, is_denied = list[str](), list[str](), False
    # In "Python 3.12 is supported", the number belongs to the subject.
    subject = _verb_of(tokens) or 1 + (tokens[0] == "the")
    subject = subject if LISTING.isdisjoint(tokens) else len(tokens)
    only_one = _ONLY_ONE.search(sentence)
    answer = len(_WORD.findall(sentence, 0, only_one.end())) if only_one else len(tokens)
    for place, (stem, denies, number, unit, choice) in enumerate(map(meaning, tokens)):
        is_denied ^= denies
        if unit and values and meaning(tokens[place - 1]).number and _AMOUNT.fullmatch(values[-1]):
            values[-1] = f"{float(values[-1]) * unit[0]:g}{unit[1]}"
        elif not stem:
            continue
        elif place < subject or (number and tokens[place - 1] in LABELS):
            topic.append(stem)
        elif number:
            values.append(number)
        elif place >= answer:
            values.append(stem)
        elif choice:
            topic.append(choice[0])
            values.append(choice[1])
        else:
            topic.append(stem)
    return topic, ("!" if is_denied else "") + " ".join(values)


def _names_its_subject(written: str, tokens: list[str]) -> bool:
    """Return whether a sentence names its own subject.

    "The timeout is 5 s" and "Retries twice" do not: they are about whichever page they stand on.
    """
    if written.startswith(("[", "the [")):
        return True
    if tokens[0] in PRONOUNS or ":" in written:
        return False
    has_article = tokens[0] in ("the", "a", "an", "our")
    if verb := _verb_of(tokens):
        subject = [word for word in tokens[:verb] if word not in FILLERS]
        return not GENERIC.issuperset(subject)
    first, second = [*tokens[has_article:], "the"][:2]
    if has_article or first == "we":
        return first not in GENERIC
    # A subject and its verb seldom both end in s, as "Stores orders" does. "Redis" is no plural.
    is_plural = first.endswith("s") and not first.endswith(("is", "us", "ss"))
    is_a_pair = is_plural != second.endswith("s") and first not in GENERIC
    return is_a_pair and second not in FILLERS and not meaning(second).number
