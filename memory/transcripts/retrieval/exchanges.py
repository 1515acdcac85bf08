"""Splits a session into exchanges: one prompt, and what the agent did and answered."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from memory.transcripts.index import postings
from memory.transcripts.models import Turn, TurnKind

# An agent's message that is shorter is narration, such as "Now the tests."
SUBSTANTIAL_CHARS = 200
KEPT_TURNS = 100

# What people tell an agent in any project. By themselves these words name no subject.
ROUTINE = frozenset(
    postings.stems_of(
        """add address agree amend apply approved branch build change check ci clean clear code
        comment commit create current debug diff draft error execute explain fail failure far
        feedback file finish fix format git implement issue lint main master merge message new
        open option pass plan pr problem pull push read ready rebase remove repo request retry
        review revert run save ship show stage start status step stop suggestion summarize
        summary task test todo undo update work write yep yup"""
    )
)

_REFUSING = re.compile(
    r"\b(?:no|not|nope|never|don'?t|stop|wrong|undo|revert|instead"
    r"|nein|nicht|falsch|nunca|não|non|niet|нет|не надо)\b|不要|不对|違う",
    re.IGNORECASE,
)


def subject_of(said: str) -> set[str]:
    """Return the stems that say what a prompt is about: none for "yes" or "commit this"."""
    return {stem for stem in postings.stems_of(said[:2_000]) if not stem.isdigit()} - ROUTINE


def says_something(said: str) -> bool:
    """Return whether a prompt has a subject or refuses something, unlike "yes" or "go on"."""
    return refuses(said) or bool(subject_of(said[:300]))


def refuses(said: str) -> bool:
    return bool(_REFUSING.search(said[:300]))


@dataclass
class PromptExchange:
    """The turns from one prompt to the next. Of a long one, the latest are kept."""

    prompt: Turn | None = None
    # The agent's last message, or its last substantial one if that is only a remark.
    answer: Turn | None = None
    # Its plans, commits and commands.
    steps: list[Turn] = field(default_factory=list)
    files: dict[str, None] = field(default_factory=dict)
    last: Turn = field(default_factory=Turn)
    branch: str = ""

    def add(self, turn: Turn) -> None:
        self.last, self.branch = turn, turn.branch or self.branch
        if turn.voice == TurnKind.USER:
            self.prompt = turn
        elif turn.voice == TurnKind.AGENT:
            if _is_substantial(turn) or not (self.answer and _is_substantial(self.answer)):
                self.answer = turn
        elif turn.voice == TurnKind.EDIT:
            # A path that is still absolute is outside the checkout, as a client's plan is.
            if not os.path.isabs(turn.text) and len(self.files) < KEPT_TURNS:
                self.files[turn.text] = None
        else:
            self.steps = [*self.steps[-KEPT_TURNS:], turn]

    def steps_of(self, *kinds: TurnKind) -> list[Turn]:
        """Return the steps of these kinds."""
        return [turn for turn in self.steps if turn.voice in kinds]

    @property
    def story(self) -> list[Turn]:
        """Return the turns that say what was asked and what was settled, in order."""
        told = [
            self.prompt,
            *self.steps_of(TurnKind.PLAN)[-1:],
            *self.steps_of(TurnKind.COMMIT)[-5:],
            self.answer,
        ]
        return sorted(filter(None, told), key=lambda turn: turn.number)


def split(turns: Iterable[Turn]) -> Iterator[PromptExchange]:
    """Yield the exchanges. Turns before the first prompt make one that has no prompt."""
    current = None
    for turn in turns:
        if current and turn.voice == TurnKind.USER:
            yield current
            current = PromptExchange(branch=current.branch)
        current = current or PromptExchange()
        current.add(turn)
    if current:
        yield current


def _is_substantial(turn: Turn) -> bool:
    return len(turn.text) >= SUBSTANTIAL_CHARS
