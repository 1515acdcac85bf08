"""Picks the parts of a prompt that say what it is about."""

import re
from dataclasses import dataclass

from memory.core import frames
from memory.search import terms

# What people say to an agent whatever the subject. A small store cannot tell that it is common.
CHATTER = terms.STOP_WORDS | frozenset(
    """actually after again ahead alright already always another anything anyway awesome back
    before bit btw carry continue cool didn doesn don done else even ever everything excellent fine
    first get gets getting give go going gonna good got great guess hello help here hey hi hmm idea
    isn just keep know last left let lets lgtm like little look looking looks lot made make makes
    many maybe mind more morning much must need needs never next nice no nope not nothing now off
    oh ok okay once one only other out over perfect please pls pretty proceed quick quite really
    rest resume right said same say see seems sense something sorry sounds still stuff sure take
    tell thank thanks thing things think thought thx today too try up use used using very wait want
    wanted way well while won wondering wrong yeah yep yes yesterday yet""".split()  # noqa: SIM905
)
# A long prompt is mostly pasted, with the request at one end.
HEAD_CHARS, TAIL_CHARS = 2_000, 1_000
SCANNED_CHARS = 200_000
WHOLE_CHARS = 300
WORDS = 96

_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|[\n。！？]")


@dataclass(frozen=True)
class Passage:
    """A sentence or a whole prompt, with the words that name its subject."""

    text: str
    words: list[str]


def of(prompt: str) -> list[Passage]:
    """Return each sentence that has a subject, and a short prompt as a whole too.

    A prompt such as "continue" has no passages.
    """
    if len(prompt) > SCANNED_CHARS:
        prompt = f"{prompt[: SCANNED_CHARS // 2]}\n{prompt[-SCANNED_CHARS // 2 :]}"
    prompt = frames.strip_injected(prompt)
    if len(prompt) > HEAD_CHARS + TAIL_CHARS:
        prompt = f"{prompt[:HEAD_CHARS]}\n{prompt[-TAIL_CHARS:]}"
    sentences = [Passage(text, _subject(text)) for text in _SENTENCE_END.split(prompt)]
    sentences = [sentence for sentence in sentences if sentence.words]
    if len(sentences) == 1 and _asks_about_one_word(sentences[0]):
        return sentences
    parts = [sentence for sentence in sentences if len(sentence.words) > 1]
    if len(sentences) > 1 and len(prompt) <= WHOLE_CHARS:
        parts.insert(0, Passage(prompt, _subject(prompt)))
    return _within_words(parts)


def _subject(text: str) -> list[str]:
    words = terms.query_terms(text)
    return [w for w in words if w not in CHATTER and (len(w) > 1 or not w.isascii())]


def _asks_about_one_word(sentence: Passage) -> bool:
    """Return whether a sentence is like "how do I deploy?".

    A bare word does not count, since it is usually an answer, such as "weiter" or "2".
    """
    word = sentence.words[0]
    return len(sentence.words) == 1 and word.isalpha() and len(sentence.text.split()) > 2


def _within_words(parts: list[Passage]) -> list[Passage]:
    """Keep passages from both ends in turn, until there are enough words to look up."""
    kept: list[Passage] = []
    seen: set[str] = set()
    while parts:
        part = parts.pop(-1 if len(kept) % 2 else 0)
        if len(seen := seen | set(part.words)) > WORDS:
            break
        kept.append(part)
    return kept[: WORDS // 4]
