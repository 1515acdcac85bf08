"""Parses a rule or a decision into what it asks for and what it forbids, as sets of stems."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from memory.language.verbs import words
from memory.search import terms

# A long text's gist is at its start.
READ_CHARS = 600
USE = "use"

_USING = words("use using used uses prefer choose chose chosen pick adopt stick go going switch")
_NEGATIONS = words("never not no avoid stop cannot drop ban banned forbidden")
_CIRCUMSTANCES = words("for in on at when whenever while before after if during inside under")
_EXCEPTIONS = words("without unless except until")
_MEANS = words("with using via")
_IGNORED = terms.STOP_WORDS | words(
    """
    always ever every each please must shall need only just now let lets decided decision agreed
    remember instead anymore longer again directly rule may allowed want ok okay actually
    project repo codebase here everywhere everything
    """
)
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"\b(?:from now on|going forward|moving forward|in (?:the )?future|of course)\b", ""),
        (r"\b(?:make|be) sure\b", ""),
        (r"\bdbs?\b", "database"),
        (r"(?:^|(?<=\. ))((?:\w+ ){1,3})(?:is|are|must be|should be) (\w{3,20}ed) ", r"\2 \1"),
        (r"\b(?:do|does|should|must|wo|ca|is|are)n['’]?t\b", "not"),
        (r"\b(?:because|since|so that|as it)\b[^.;\n]*", ""),
        (r"\b(?:switch|mov|migrat)\w{0,3} from (\S{1,40}) to (\S{1,40})", r"use \2 , not \1"),
        (
            r"\b(?:switch|mov|migrat)\w{0,3} (?:the |our )?(\w+) from (\S{1,40}) to (\S{1,40})",
            r"use \3 for \1 , not \2",
        ),
        (r"\breplac\w{1,3} (\S{1,40}) (?:with|by) (\S{1,40})", r"use \2 , not \1"),
        (r"\b(prefer [^.;,]{1,60}?) (?:over|to) ", r"\1, not "),
        (r"\b(?:instead of|rather than|(?:and|but) not)\b", ", not"),
        (r"\b(use [^.;, ]{1,40}) not\b", r"\1, not"),
        (r"\bdisabl(?:e|ed)\b", "not enable"),
    )
]
_SENTENCE_END = re.compile(r"[.!?;](?:\s|$)|\n")
_CLAUSE_END = re.compile(r"[,:(]\s|\(| [-–—]+ |—| but | and (?=always|never|not|use)")
_ENDING = re.compile(r"(?<=...)(?:ing|ed|(?<!s)s)$")


@dataclass(frozen=True)
class Demand:
    """One clause that asks for something or forbids it."""

    forbids: bool
    verb: str
    # What the verb acts on, where or when, and by what means.
    core: frozenset[str]
    setting: frozenset[str]
    means: frozenset[str]
    has_exception: bool = False

    @cached_property
    def stems(self) -> frozenset[str]:
        return (self.core | self.setting | {self.verb}) - {USE, ""}


@lru_cache(maxsize=8192)
def of(text: str) -> tuple[Demand, ...]:
    """Return what each clause of the text asks for or forbids."""
    plain = text[:READ_CHARS].lower()
    for pattern, replacement in _REWRITES:
        plain = pattern.sub(replacement, plain)
    return tuple(demand for part in _SENTENCE_END.split(plain) for demand in _sentence(part))


def _sentence(sentence: str) -> Iterator[Demand]:
    opening: frozenset[str] = frozenset()
    previous = None
    for clause in _CLAUSE_END.split(sentence):
        found = terms.words(clause)
        demand = _clause(found)
        if not demand.verb:
            opening |= demand.setting
            continue
        if (
            previous
            and found[0] in ("not", "never")
            and demand.verb != USE
            and len(demand.core) < 2
        ):
            # "Use pnpm, not npm": the second part has the verb and the setting of the first.
            core, setting = demand.core | {demand.verb}, demand.setting or previous.setting
            yield replace(demand, verb=previous.verb, core=core, setting=setting)
            if previous.verb == USE:
                continue
        previous = replace(demand, setting=demand.setting | opening)
        yield previous


def _clause(found: list[str]) -> Demand:
    core, setting, means = set[str](), set[str](), set[str]()
    forbids = has_exception = is_means = False
    verb, into = "", core
    for word in found:
        if word in _NEGATIONS and into is core:
            forbids = not forbids
            verb = verb or USE * (word in ("avoid", "no", "drop", "ban"))
        elif word in _CIRCUMSTANCES or word in _EXCEPTIONS:
            into, is_means = setting, False
            has_exception |= word in _EXCEPTIONS
        elif word in _USING and (not verb or (into is setting and not core)):
            verb, into = USE, core
        elif word in _MEANS:
            is_means = True
        elif (
            word in _IGNORED or word in _NEGATIONS or (word in _USING and verb == USE and not core)
        ):
            continue
        elif not verb and into is core:
            verb = stem(word)
        else:
            into.add(stem(word))
            means |= {stem(word)} if is_means else set()
    if verb in (USE, "run"):
        means |= core
    return Demand(
        forbids, verb, frozenset(core), frozenset(setting), frozenset(means), has_exception
    )


@lru_cache(maxsize=8192)
def stem(word: str) -> str:
    """Return a crude stem, which is the same for "commit", "commits" and "committing"."""
    root = _ENDING.sub("", word)
    if len(root) > 3 and root.isalpha() and (root[-1] == "e" or root[-1] == root[-2]):
        return root[:-1]
    return root


def stems(listed: str) -> frozenset[str]:
    return frozenset(map(stem, listed.split()))
