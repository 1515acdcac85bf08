"""Finds where a user corrected an agent, and which of those corrections read like rules.

A wrong rule would reach every later session, so a doubtful one stays only a correction.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from memory.core import text
from memory.language.verbs import opens_order
from memory.transcripts.analysis import complaints, terse

PROMPT_CHARS = 1_200
MAX_SENTENCES = 4
RULE_CHARS = 240


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n+")
_CLAUSE_END = _pattern(
    r"[,;:]\s+|—|(?<!\s)\s++(?:[-–—]++\s+|(?=(?:because|since|but|so|and then)\s))"
)
_PASTED = re.compile(r"^\s{0,8}(?:[>#|$+\"“]|- \[|\w{1,12}>|(?:user|assistant):)|^ {4}", re.I)
# What opens an objection.
_OBJECTION = _pattern(
    r"(?:(?:no+|nope|nah|wrong|incorrect|stop|wait|hold on|ugh+|argh|actually|again|once again|oops"
    r"|not (?:like )?(?:that|this|quite)|(?:undo|revert) (?:that|this|it)"
    r"|correction|reminder|remember|please no|no no(?: no)?"
    r"|(?:that|this)(?:'s| is|s) (?:wrong|incorrect|not (?:right|correct|it|how we do \w+(?: here)?"
    r"|what i \w+(?: for)?))|wrong \w+(?: \w+)?|for the \w+ time|how many times[^,.:?]{0,40}"
    r"|(?:as|like) i (?:said|told you|mentioned)(?: before| earlier)?)(?:\s*[,.:;!?–—-]+\s*|$)"
    r"|(?:no+|nope|nah|actually) (?=use |we |don'?t |do not |never |always |run |it'?s |you )"
    r"|(?:nope|nah) (?=\S+$)"
    r"|i(?: already|'ve| have)? (?:told you|said|keep telling you)(?: before| already)?"
    r"(?: that| to)?[,:]? |remember (?:that|to) |you were supposed to )"
)
_FILLER = _pattern(
    r"(?:(?:please|pls|just|hey|hm+|um+|oh|ok(?:ay)?|sorry|also|and|but|so|btw|fyi|thanks"
    r"|you (?:should|must|need to|have to)(?! not| never)|let's|instead(?! of))[,:!]?\s+)"
)
_SCOPE = r"(?:this|our|the) (?:project|repo|repository|codebase|code base|team|monorepo|package)"
_HERE = _pattern(rf"(?:(?:in|for|on) {_SCOPE}|(?:around )?here|from now on|going forward),?\s+")
_NEGATIVE = _pattern(
    r"(?:(?:we )?(?:don'?t|do not|never|no longer|avoid)|(?:stop|quit)(?= \w+ing\b)"
    r"|(?:we |you )?(?:shouldn't|mustn't|(?:should|must) (?:not|never)))\s+(?=\S)"
    rf"|{_SCOPE} (?:doesn'?t|does not|never) |no more "
    r"|no (?=\S+(?: here| statements| calls)?$)"
)
_CONTRAST = _pattern(r"(?:^|,? (?:and )?)(?:not|never|instead of|rather than) (?=\S)")
_PREFERENCE = _pattern(r"(?:i |we )?prefer .+( over | to )\S")
_CHOICE = _pattern(
    r"(?:always |only )?(?:use|prefer|stick (?:with|to)|go with|switch to|install|run|store"
    r"|keep|put|write|name|import|log|indent|format|raise|return|call|commit|branch|test|build) \S"
)
_CONVENTION = _pattern(
    r"always \S|i (?:prefer|always) |we(?: always| only| all)? (?:use|prefer|store|keep|put|write"
    r"|name|run|indent|install|test|build|deploy|follow|commit|log|import|manage|switched to"
    rf"|moved to) \S|we(?:'re| are) (?:on|using) \S|we always |{_SCOPE} (?:only )?(?:uses|is on"
    r"|is using|runs on|requires|is managed) \S|(?:this is|it's) an? \S+ (?:project|repo|workspace)"
)
_NORM = _pattern(r"(?:\S+ ){1,4}(?:should|must|go(?:es)? in|belongs? in|lives? in|are) \S")
_IT_IS = _pattern(rf"(?:it|{_SCOPE})(?:'s| is| should be) (\S+(?:,? not \S+)?)")
_PLACING = _pattern(
    r"(?!it |that |they |we |i )(?:\S+ ){1,3}(?:(?:go|goes|belongs?|lives?) (?:in|under) \S"
    r"|are (?:in|under) \S*/)"
    r"|(?:the|our) (?:(?:default|main|base) branch|package manager|test (?:command|runner)) is \S"
)
_BELONGING = _pattern(r"(?!the )(?:\S+ ){1,3}(?:go|belong|live) (?:in|under) \S*/")
_KEPT = _pattern(
    r"(?!it |that |they )(?:\S+ ){1,3}(?:is|are|should be|must be) (?:run|kept|written|built"
    r"|stored|managed|named|installed|deployed|defined|generated) (?:in|with|via|by|through|under) "
)
_SHOULD_BE = _pattern(r"(?:it|that) should be (?:an? )?\S+$")
_QUALIFIER = _pattern(r"(?:for|in|when|whenever|unless|except|only|even) \S")
_ROUTINE = _pattern(r".+ (?:before|after|whenever|when|every time) \S|.+ first$")
# An order that says by what means, where or when, and so is more than a request.
_MANNER = _pattern(
    r"(?!(?:look|start|begin|continue|proceed|go|try|check|fix|find|read|show|add|make|remove"
    r"|delete|move|rename|open|see|tell)\b)"
    r".* (?:with|via|using|through|under|in|off|from|before|after) (?!an? |the |first)\S"
)
_REMINDER = _pattern(r"remember (?:to|the|an?) ")
# Words that tie a remark to the moment, or make it no instruction at all.
_ONE_OFF = _pattern(
    r"\b(?:this|these|those|there|yet|now|today|tonight|tomorrow|temporarily|previous|earlier|above"
    r"|below|first one|second|line \d+|option|maybe|perhaps|worry|mind|bother|know|think|understand"
    r"|see|care|like|forget|meant?|asked|said|says|seen|sorry|problem|worries|thanks|rush|idea"
    r"|still|working|works|broken|passing|failing|do (?:that|it|so))\b"
    r"|\bnot (?:\d+$|stop)|n'?t (?:have|need|want to|stop|get|go)\b|\[redacted|…|https?:"
)
# These do too, unless the clause says "always" or "never".
_VAGUE = _pattern(
    r"\b(?:that|once|other|same|last|anything|else|sure|if|until|unless|my|me|i(?! prefer))\b"
)
_PRONOUN = _pattern(r"\b(?:them|it\b(?!'s| is| should))")
_ALWAYS_OR_NEVER = _pattern(r"(?:we )?(?:always|never) ")
# About the things at hand: "write the function, not the test", "don't run the tests", "use a list".
_AT_HAND = _pattern(
    r"(?!use )\w+ the [^,.]{1,60},? not the |\w+ (?:with )?an? [\w ]{1,30}\.$"
    r"|(?:don'?t|do not) (?:add|change|create|delete|deploy|edit|fix|make|merge|modify|open|push"
    r"|read|remove|run|start|touch|write) (?:the|any|an?) (?!generated|vendored|lock)[\w ]{1,16}\.$"
)
_ONLY_FOR_NOW = _pattern(
    r"\b(?:for now|this time|this once|just (?:here|today|for)|temporar|for the moment"
    r"|(?:for|in) (?:this|that) (?:one|case|task|pr|commit|file|function|test|script|step|run)\b)"
)
_NO_OBJECTION = _pattern(
    r"no(?:pe)?[,.! ]+(?:thanks|thank you|that'?s (?:all|fine|ok)|it'?s (?:fine|ok))"
)
_NOT_ONE_OFF = _pattern(rf"{_SCOPE}|from now on|this is an? ")


@dataclass(frozen=True)
class Correction:
    """What a user said to correct an agent, and the rule that it suggests."""

    # Empty for a first prompt that states a preference, and so corrects nothing.
    said: str
    # Its words as a rule, if they can be one.
    rule: str = ""
    # It says how things are done here, so one session makes it a candidate. Others need two.
    is_firm: bool = False


@dataclass(frozen=True)
class Clause:
    words: str
    sentence: int


@dataclass(frozen=True)
class Stance:
    """The words of a rule, split into what it asks for and what it is against."""

    wanted: str
    unwanted: str


def find(prompt: str, *, after_agent: bool) -> Correction | None:
    """Return the correction or preference that a prompt states, if any."""
    sentences = list(_own_sentences(prompt))
    said = text.shorten(text.one_line(" ".join(sentences)), RULE_CHARS + 60)
    has_objection, clauses = _parse_clauses(sentences, after_agent=after_agent)
    kept = _instruction_clauses(clauses, has_objection=has_objection)
    rule = _as_rule(kept)
    whole = stance(rule)
    is_choice = bool(whole.wanted and whole.unwanted)
    is_convention = any(
        _CONVENTION.match(one.words) or _ALWAYS_OR_NEVER.match(one.words) for one in kept
    )
    opens_with_ban = after_agent and bool(whole.unwanted) and kept[0] == clauses[0]
    # "Always" and "never" by themselves are for `directives` to judge.
    is_ours = is_convention and not all(_ALWAYS_OR_NEVER.match(one.words) for one in kept)
    is_ours |= after_agent and any(_BELONGING.match(one.words) for one in kept)
    # Without any of these it is a request, such as "use a set for the ids".
    if not (has_objection or is_ours or is_choice or opens_with_ban):
        return None
    if not _is_lasting_rule(rule, whole, said):
        is_correction = (has_objection and not _NO_OBJECTION.match(said)) or (
            after_agent and is_choice
        )
        return Correction(said) if is_correction else None
    # Two bare names, as in "use pnpm, not npm", rather than two things in the code at hand.
    is_swap = is_choice and len(rule.split()) <= 7 and not re.search(" (?:the|an?) ", rule)
    is_firm = (has_objection + is_convention + is_swap) >= 2 or (is_convention and is_choice)
    return Correction(said if has_objection or after_agent else "", rule, is_firm)


def stance(rule: str) -> Stance:
    """Split a rule into the words that it asks for and those that it is against."""
    wanted, unwanted = [], []
    for sentence in SENTENCE_END.split(rule):
        for clause in _CLAUSE_END.split(sentence.rstrip(".!")):
            if denial := _NEGATIVE.match(clause):
                unwanted.append(clause[denial.end() :])
            elif contrast := _CONTRAST.search(clause):
                wanted.append(clause[: contrast.start()])
                unwanted.append(clause[contrast.end() :])
            elif preference := _PREFERENCE.match(clause):
                wanted.append(clause[: preference.start(1)])
                unwanted.append(clause[preference.end(1) :])
            else:
                wanted.append(clause)
    return Stance(" ".join(wanted).strip(), " ".join(unwanted).strip())


def _own_sentences(prompt: str) -> Iterator[str]:
    """Yield a prompt's first sentences, up to anything pasted.

    A long prompt is a task and gives none, unless it opens with an objection.
    """
    lines = []
    for line in prompt.partition("```")[0].replace("’", "'").split("\n"):
        if _PASTED.match(line):
            break
        lines.append(line)
        if line.rstrip().endswith(":"):
            break
    own = "\n".join(lines).strip()
    sentences = [s.strip() for s in SENTENCE_END.split(own[:PROMPT_CHARS]) if s.strip()]
    is_remark = len(own) <= PROMPT_CHARS and len(sentences) <= MAX_SENTENCES
    if is_remark or (sentences and _OBJECTION.match(sentences[0])):
        yield from sentences[: MAX_SENTENCES if is_remark else 2]


def _without_opening(sentence: str) -> tuple[str, bool]:
    has_objection = False
    while found := _OBJECTION.match(sentence) or _FILLER.match(sentence) or _HERE.match(sentence):
        has_objection |= found.re is _OBJECTION
        sentence = sentence[found.end() :]
        if found.re is _OBJECTION and sentence.lower().startswith("not to "):
            sentence = f"don't {sentence[7:]}"
    return sentence, has_objection


def _parse_clauses(sentences: list[str], *, after_agent: bool) -> tuple[bool, list[Clause]]:
    """Return whether the user objects, and the clauses that are not questions."""
    has_objection, clauses = False, []
    for number, sentence in enumerate(sentences):
        rest, objected = _without_opening(sentence)
        has_objection |= objected or (after_agent and bool(complaints.BLAME.match(rest)))
        for part in [] if rest.endswith(("?", ":")) else _CLAUSE_END.split(rest.rstrip(".!")):
            if words := re.sub(r"(?i) (?:please|pls|again)$", "", _without_opening(part)[0]):
                clauses.append(Clause(words, number))
    has_objection |= after_agent and any(_SHOULD_BE.match(one.words) for one in clauses[:1])
    if after_agent and (has_objection or any(_CONTRAST.search(one.words) for one in clauses)):
        clauses = [
            Clause(complaints.as_order(one.words) or terse.spelled_out(one.words), one.sentence)
            for one in clauses
        ]
    return has_objection, clauses


def _instruction_clauses(clauses: list[Clause], *, has_objection: bool) -> list[Clause]:
    """Return the clauses that say what to do or avoid, without reasons or the next request."""
    kept: list[Clause] = []
    around = ["", *(clause.words for clause in clauses), ""]
    for clause, before, after in zip(clauses, around, around[2:], strict=False):
        follows_kept = bool(kept) and kept[-1].words == before
        if _is_instruction(
            clause.words, before if follows_kept else "", after, has_objection=has_objection
        ):
            kept.append(clause)
    one_off = {one.sentence for one in kept if _is_one_off(one.words, is_first=one == kept[0])}
    return [one for one in kept if one.sentence not in one_off]


def _is_instruction(words: str, before: str, after: str, *, has_objection: bool) -> bool:
    """Return whether a clause is an instruction. `before` is the one before, if that is too."""
    if _NEGATIVE.match(words) or _CONVENTION.match(words) or _REMINDER.match(words):
        return True
    if (before and _QUALIFIER.match(words)) or _is_arrangement(words, has_objection=has_objection):
        return True
    if _CONTRAST.match(words):
        return bool(before or _CHOICE.match(after))
    answers_ban = bool(_NEGATIVE.match(before) or _CONTRAST.match(before))
    is_contrasted = bool(_CONTRAST.search(words) or _CONTRAST.match(after))
    if _CHOICE.match(words) or (_MANNER.match(words) and opens_order(words.lower())):
        return answers_ban or is_contrasted or _is_plain_choice(words, has_objection)
    is_bare = bool(re.fullmatch(r"(?i)\S+(?: not \S+)?", words))
    is_meant = has_objection or " should " in words
    return is_meant and is_contrasted and (is_bare or _is_norm(words))


def _is_arrangement(words: str, *, has_objection: bool) -> bool:
    """Match "tests belong in spec/" and, in an objection, "prices are stored in cents"."""
    return bool(
        _PLACING.match(words) or _KEPT.match(words) if has_objection else _BELONGING.match(words)
    )


def _is_one_off(words: str, *, is_first: bool) -> bool:
    words = _NOT_ONE_OFF.sub("", words)
    return bool(
        _ONE_OFF.search(words)
        or (_VAGUE.search(words) and not _ALWAYS_OR_NEVER.match(words))
        or (is_first and _PRONOUN.search(words))
    )


def _is_plain_choice(words: str, has_objection: bool) -> bool:
    """Match "use X" and, in an objection, a routine such as "run tests before each commit"."""
    names_a_means = words.lower().startswith(("use ", "prefer ", "stick ", "only use "))
    return names_a_means or (has_objection and bool(_ROUTINE.match(words) or _MANNER.match(words)))


def _is_norm(words: str) -> bool:
    """Match a custom such as "tests go in tests/, not src/", but not "the build is not green"."""
    is_specific = words.lower().startswith(("the ", "i ", "you "))
    before_contrast = _CONTRAST.split(words)[0]
    return bool(
        _IT_IS.fullmatch(before_contrast) or (_NORM.match(before_contrast) and not is_specific)
    )


def _is_lasting_rule(rule: str, whole: Stance, said: str) -> bool:
    """Return whether a rule is meant to last and names its subject, which "don't push" does not."""
    is_whole = len(f"{whole.wanted} {whole.unwanted}".split()) >= 2 and len(rule) <= RULE_CHARS
    is_whole |= bool(re.fullmatch(r"No \w{4,20}[^s]s\.", rule))
    return is_whole and not (_ONLY_FOR_NOW.search(said) or _AT_HAND.match(rule))


def _as_rule(clauses: list[Clause]) -> str:
    sentences = []
    for _, group in groupby(clauses, key=lambda clause: clause.sentence):
        words = ", ".join(clause.words for clause in group)
        if named := _IT_IS.fullmatch(words) or re.fullmatch(r"(?i)(\S+,? not \S+)", words):
            words = words if _NEGATIVE.match(words) else f"Use {named[1]}"
        sentences.append(f"{words[0].upper()}{words[1:]}.")
    return " ".join(sentences)
