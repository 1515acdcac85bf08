"""Finding a person's standing instructions in a prompt. Pure, and linear in its length."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from memory.core import framing, limits, text

if TYPE_CHECKING:
    from memory.rules.language.prose import Sentence

# More than this in one prompt looks like a pasted guide, so all of them wait for review.
MOST_SURE = 8
# Every standing order holds one of these or a cue word, so most sentences are never parsed.
_CUES = (  # noqa: SIM905
    "alw|allw|nevr|exception|otherwise|at no |this repo|this project|codebase|our repo|"
    "our project|standard|a point|in each|ever|from now|from here|from this|from today|forward|"
    "fwd|next time|the rest of|remember|in mind|stop |quit |future|hencefor|rule|each time|"
    "any time|anytime|starting|immediately|habit|circumstance|by default|standing|policy|"
    "convention|at all times|after each|before each|after any|before any|with each|on each|"
    "preferences|anymore|any more|we don|we do not|ab jetzt|ab sofort|nun an|jetzt an|zukunft|"
    "if you|check with|"
    "immer| nie|a partir|hora en|gora em|siempre|sempre|nunca|toujours|jamais|d'ora|vanaf nu"
).split("|")
_CUE_WORDS = frozenset(
    """should must prefer prefers preference unless without possible general generally default
    doubt unsure team style allowed permitted limits off-limits forbidden banned mandatory when
    each any new no we avoid stick belong ask all""".split()  # noqa: SIM905
)
_EVERYWHERE = re.compile(
    r"\b(?:in|for|across|on) (?:all|every|any)(?: of)?(?: my| our)? (?:projects?|repos?"
    r"|repositor(?:y|ies))\b"
)
_LEANS_BACK = re.compile(
    r"(?:\S+ ){1,5}(?:it|them|that|this|those|these)(?:\W*$| (?:to|in|for|with) )"
)
# After a request for a text, orders are about that text. After one for code, only some are.
_ASKS_FOR = r"(?:(?:please|can you|could you|now) )*"
_WANTS_TEXT = re.compile(
    _ASKS_FOR
    + r"(?:translate|pretend|act as|roleplay|(?:write|draft|generate|compose|create|review"
    r"|improve|rewrite) (?:\S+ ){1,4}?(?:poem|haiku|story|essay|email|letter|prompt|post|article"
    r"|tweet|guide|text|reply|song|joke|summary|policy)\b)"
)
_WANTS_CODE = re.compile(
    _ASKS_FOR + r"(?:write|create|build|implement|design|add) (?:me )?(?:an?|the) "
)
_BEHAVIOUR = re.compile(
    r"\b(?:it|return|show|display|throw|raise|render|retry|block|crash|exceed)\b"
    r"|(?<!you)(?<!we) (?:must|should) "
)
_AN_ASIDE = re.compile(r"\W*(?:also|and|oh|btw|by the way|ps|remember|in general|one more)\b")
_TOO_VAGUE = re.compile(r"(?:\S+ ){1,5}\b(?:do|doing|like) (?:that|this|it|so)(?: again| way)?\W*$")


@dataclass(frozen=True)
class Directive:
    text: str
    # A doubtful one is for a person to judge.
    sure: bool
    # It was said of all projects.
    everywhere: bool = False


def detect(prompt: str) -> list[Directive]:
    """The standing instructions that a prompt's writer gives in their own words."""
    if not _has_cue(prompt[: limits.DIRECTIVE_SCAN_CHARS].lower()):
        return []
    # Compiling the grammar takes longer than a whole hook.
    from memory.rules.language import prose

    own = text.clean(framing.strip_injected(prompt[: limits.DIRECTIVE_SCAN_CHARS]))
    if own.startswith("This session is being continued"):
        return []
    # A pasted `context export` holds what agents wrote too.
    found = _directives(prose.sentences(own.partition("# aisquare context\n")[0]))
    if len(found) > MOST_SURE:
        return [Directive(one.text, False, one.everywhere) for one in found]
    return found


def _has_cue(lower: str) -> bool:
    return (
        not lower.isascii()
        or any(cue in lower for cue in _CUES)
        or not _CUE_WORDS.isdisjoint(lower.replace(",", " ").replace(".", " ").split())
    )


def _directives(sentences: "Iterable[Sentence]") -> list[Directive]:
    from memory.rules.language import grammar

    found: dict[str, Directive] = {}
    weighed: dict[str, grammar.Verdict] = {}
    is_for_a_task, is_for_code, has_task, judged = False, False, False, 0
    for previous, sentence in pairwise(chain([None], sentences)):
        assert sentence
        plain = sentence.plain
        verdict, start = grammar.NO, 0
        if previous and len(found) == len(weighed) and grammar.keeps_the_last(plain):
            # It does for the sentence before what "From now on:" does for one after.
            sentence, plain = replace(previous, listed=True), previous.plain
        if (sentence.listed or _has_cue(plain)) and not plain.endswith(":"):
            verdict, start = grammar.judge(plain, listed=sentence.listed)
            judged += 1
        if judged > limits.DIRECTIVE_SENTENCES or len(found) == limits.DIRECTIVES:
            break
        if not verdict or _TOO_VAGUE.match(plain, start) or (" " not in plain and plain.isascii()):
            has_task = has_task or grammar.is_request(plain) or plain.endswith("?")
            is_for_code |= bool(_WANTS_CODE.match(plain))
            is_for_a_task |= bool(_WANTS_TEXT.match(plain))
            is_for_a_task |= plain.endswith(":") and grammar.is_temporary(plain)
            continue
        words, stands_alone = sentence.text[start:], grammar.is_explicit(plain) or sentence.listed
        is_doubtful = verdict <= grammar.DOUBTFUL or sentence.maybe_pasted
        is_specifying = is_for_a_task or (is_for_code and bool(_BEHAVIOUR.search(plain)))
        is_doubtful |= is_specifying and not (stands_alone or _AN_ASIDE.match(plain))
        if previous and not start and _LEANS_BACK.match(plain):
            # "It" means nothing to a later session without the sentence before.
            words = f"{previous.text} {words}"
            is_doubtful |= grammar.is_request(previous.plain) and not stands_alone
        words = text.one_line(words)
        if weighed.pop(words, None) or words not in found:
            found[words] = Directive(words, not is_doubtful, bool(_EVERYWHERE.search(plain)))
        if verdict in (grammar.FAINT, grammar.IMPLIED) and not _AN_ASIDE.match(plain):
            weighed[words] = verdict
    # "Refactor the cart. Functions should be short" is about the cart.
    for words, verdict in weighed.items() if has_task else ():
        found[words] = replace(found[words], sure=False)
        if verdict == grammar.FAINT:
            del found[words]
    return list(found.values())
