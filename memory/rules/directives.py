"""Parses a prompt for directives: rules and facts to keep, and rules to take back.

It touches no database, and takes linear time. Patterns cannot tell a rule from a specification, so
only a few unmistakable forms are acted on. Anything else that may be meant to last is left to the
session's agent.
"""

from dataclasses import dataclass, field
from itertools import islice

from memory.core import limits, text

# A longer prompt is a task or a paste, so nothing in it is unmistakable.
LONGEST_PROMPT = 600
# More in one prompt look like a pasted guide.
MAX_KEPT = 4

# Every form in `language.forms` holds one of these, so most prompts are never parsed.
_CUES = (  # noqa: SIM905
    "always|never|from now|from here|forward|future|next time|every time|whenever|remember|rule"
    "|forget|scratch|scrap|take that|take it|i said|actually|stop |prefer|convention|ab jetzt"
    "|ab sofort|zukunft|merk dir|partir de|en adelante|recuerda|sormais|navant|d'ora in|vanaf nu"
    "|отныне|впредь|запомни|以后|今后|从现在|记住|今後|これからは"
    "| ever |in mind|for later|nie |niemals|immer|denk d|künftig|nunca|siempre|sempre|toujours"
    "|jamais|souviens|retiens|никогда|всегда|永远|始终"
).split("|")


@dataclass(frozen=True)
class Directive:
    """A rule or fact that a prompt asks to have kept."""

    text: str
    # It was said of all projects.
    everywhere: bool = False


@dataclass(frozen=True)
class Retraction:
    """A sentence that takes back an earlier rule or fact."""

    text: str
    # It names what it ends ("forget the rule about quotes"), rather than pointing back at it.
    is_named: bool
    # False if it may mean something else: "remove the rule about imports" may be a linter's rule.
    is_sure: bool


@dataclass
class PromptDirectives:
    """All the directives in one prompt."""

    rules: list[Directive] = field(default_factory=list)
    facts: list[Directive] = field(default_factory=list)
    retraction: Retraction | None = None
    # A sentence that may be meant to last.
    doubtful: str = ""

    def __bool__(self) -> bool:
        return bool(self.rules or self.facts or self.retraction or self.doubtful)


def read(typed: str) -> PromptDirectives:
    """Return the directives in the sentences that the prompt's author wrote, and did not paste."""
    parsed, typed = PromptDirectives(), typed[: limits.DIRECTIVE_SCAN_CHARS]
    if not any(map(typed.lower().__contains__, _CUES)):
        return parsed
    # Imported late: compiling their patterns takes a good part of a hook's time.
    from memory.language import forms, prose

    own = list(islice(prose.sentences(text.clean(typed)), limits.DIRECTIVE_SENTENCES))
    # After a request, "never use recursion" is about that request. Beside a question, it may be
    # what is asked about.
    is_opening = not any(sentence.plain.endswith("?") for sentence in own)
    is_sure = len(typed) <= LONGEST_PROMPT
    for whole in own:
        is_sure &= not (whole.follows_paste or whole.plain.endswith(":"))
        if not parsed.retraction and (found := forms.retraction(whole)):
            is_named, is_plain = found
            parsed.retraction = Retraction(
                text.one_line(whole.text), is_named, is_plain and is_sure
            )
        if not (sentence := forms.without_opening(whole)).plain:
            continue
        words, everywhere = text.one_line(sentence.text), forms.is_for_all_projects(sentence)
        if is_sure and forms.is_standing_order(sentence, is_opening=is_opening):
            parsed.rules.append(Directive(words, everywhere))
        elif is_sure and (fact := forms.fact_to_remember(sentence)):
            parsed.facts.append(Directive(text.one_line(fact), everywhere))
        else:
            is_opening = False
            if not parsed.doubtful and forms.may_last(sentence):
                parsed.doubtful = words
    if len(parsed.rules) + len(parsed.facts) > MAX_KEPT:
        return PromptDirectives(doubtful=(parsed.rules or parsed.facts)[0].text)
    return parsed
