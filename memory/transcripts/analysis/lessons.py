"""Turns a session's corrections and fixes into evidence for rules."""

from dataclasses import dataclass
from functools import lru_cache

from memory.access.actors import Actor
from memory.language import choices
from memory.language.claims import stem
from memory.models import Entry, Kind, Prompt
from memory.models.entries import CURRENT
from memory.playbook import evidence, fragments
from memory.projects import places
from memory.search import stems, terms
from memory.search.keywords import search
from memory.store.transactions import writing
from memory.transcripts.analysis import corrections, guesses, terse, topics
from memory.transcripts.models import Lesson, Transcript, Turn, TurnKind

MAX_COMPARED = 2_000
FIX_OPENING = "Run `"
# Ways of saying "do it so", which differ from one wording of a rule to the next.
PHRASING = frozenset(
    """add always anymore codebase directly ever everything first go here instead just moved must
    only please prefer project put remember repo repository run running statements stick switch
    switched team use used uses using via workspace belong belongs goes live lives""".split()  # noqa: SIM905
)
ABBREVIATIONS = {
    "config": "configuration",
    "db": "database",
    "deps": "dependencies",
    "docs": "documentation",
    "env": "environment",
    "logger": "log",
    "rg": "ripgrep",
    "venv": "virtualenv",
}


@dataclass(frozen=True)
class LessonCandidate:
    """A possible rule, and the turn that suggests it. A firm one needs no second session."""

    turn: Turn
    text: str
    is_firm: bool = False


def learn(
    actor: Actor, transcript: Transcript, found: list[LessonCandidate], *, scripted: bool = False
) -> set[str]:
    """Save lessons, and return the ids of the rules that gained evidence. A repeat is skipped."""
    if scripted or Prompt.objects.filter(session_id=transcript.session_id, scripted=True).exists():
        found = [one for one in found if one.turn.voice != TurnKind.USER]
    rules = set()
    for one in (one for one in found if not fragments.is_fragment(one.text)):
        with writing():
            if Turn.objects.filter(pk=one.turn.pk).exclude(lessons__text=one.text).exists():
                lesson = Lesson.objects.create(turn=one.turn, text=one.text)
                if rule := _count_as_evidence(actor, transcript, lesson, is_firm=one.is_firm):
                    rules.add(rule.uid)
    if rules:
        guesses.correct(transcript.project_id)
    return rules


def is_same(one: str, other: str) -> bool:
    """Return whether two wordings are for the same thing and against the same thing."""
    if one.startswith(FIX_OPENING) and other.startswith(FIX_OPENING):
        return one == other
    (wanted, unwanted), (wanted_too, unwanted_too) = _sides(one), _sides(other)
    these, those = wanted | unwanted, wanted_too | unwanted_too
    agreed = (wanted & wanted_too) | (unwanted & unwanted_too)
    crossed = (wanted & unwanted_too, unwanted & wanted_too)
    if not agreed or all(crossed):
        return False
    for ban, choice, turned_down in ((these, those, unwanted_too), (those, these, unwanted)):
        # "Don't use relative imports" is said again by "imports should be absolute, not relative".
        if not (wanted and wanted_too) and turned_down and turned_down < ban < choice:
            return len(ban) >= 0.5 * len(choice)
    if wanted & wanted_too and unwanted & unwanted_too:
        is_rival = (wanted - those and wanted_too - these) or (
            unwanted - those and unwanted_too - these
        )
        return not is_rival and len(these & those) >= 0.3 * len(these | those)
    is_contained = these <= those or those <= these
    # With one word, "use pnpm" may repeat "use pnpm, not npm", but not a rule that only names it.
    least = 0.5 if (wanted and unwanted) or (wanted_too and unwanted_too) else 0.6
    return not any(crossed) and is_contained and len(these & those) >= least * len(these | those)


@lru_cache(maxsize=MAX_COMPARED * 2)
def _sides(rule: str) -> tuple[frozenset[str], frozenset[str]]:
    stance = corrections.stance(rule)
    sides = [terms.words(side) for side in (stance.wanted, stance.unwanted)]
    ignored = terms.STOP_WORDS | PHRASING
    if any(map(terse.is_name, sides[0])):
        # "Use pnpm to install packages" says no more than "use pnpm".
        ignored |= {word for side in sides for word in side if stem(word) in choices.ROLES}
    wanted, unwanted = (
        frozenset(stems.stem(ABBREVIATIONS.get(w, w)) for w in side if w not in ignored)
        for side in sides
    )
    # In "pnpm install, not npm install" the rule is not against installing.
    return (wanted - unwanted) or wanted, unwanted - wanted


def _count_as_evidence(
    actor: Actor, transcript: Transcript, lesson: Lesson, *, is_firm: bool
) -> Entry | None:
    """Count a lesson and those like it as evidence, if it is firm or a second session agrees."""
    earlier = Lesson.objects.filter(
        turn__transcript__project=transcript.project_id, turn__transcript__owner=transcript.owner_id
    )
    recent = earlier.order_by("-pk").values_list("pk", "text")[:MAX_COMPARED]
    pks = [pk for pk, said in recent if pk == lesson.pk or is_same(said, lesson.text)]
    alike = list(Lesson.objects.filter(pk__in=pks).select_related("turn__transcript", "rule"))
    rule = next((one.rule for one in alike if one.rule), None) or _rule_for(transcript, lesson)
    if not (rule or is_firm or len({one.turn.transcript.evidence_session_id for one in alike}) > 1):
        return None
    words = rule.text if rule else _best_wording([one.text for one in alike])
    for one in (one for one in alike if one.rule is None):
        source = one.turn.transcript
        one.rule = rule = evidence.observe(
            actor,
            places.place_of(transcript.project),
            words,
            session_id=source.evidence_session_id,
            when=one.turn.at or source.ended_at,
            quote=one.text,
            category=topics.category_of(words),
            local=one.turn.voice == TurnKind.USER,
        )
        one.save(update_fields=["rule"])
    return rule


def _rule_for(transcript: Transcript, lesson: Lesson) -> Entry | None:
    """Return a rule that says the same in other words. A removed one counts, and stays removed."""
    rules = Entry.objects.in_scope(transcript.owner_id, transcript.project_id).filter(
        kind=Kind.RULE
    )
    near = (hit.entry for hit in search(lesson.text, rules, evidence.COMPARED))
    alike = (rule for rule in near if is_same(rule.text[: corrections.PROMPT_CHARS], lesson.text))
    return min(alike, key=lambda rule: rule.status not in CURRENT, default=None)


def _best_wording(wordings: list[str]) -> str:
    """Return the shortest wording, preferring those that say both what to do and what to avoid."""
    return min(wordings, key=lambda words: (not all(_sides(words)), len(words)))
