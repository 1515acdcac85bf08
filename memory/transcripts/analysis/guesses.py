"""Corrects the commands that onboarding guessed, by what sessions saw fail and then work."""

import re
from contextlib import suppress

from memory.access.actors import Actor, ActorKind
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.models import Entry, Status
from memory.playbook import ratings
from memory.store.transactions import writing
from memory.transcripts.models import Lesson, TurnKind

SOURCE = "onboard"

_FIX = re.compile(r"Run `([^`]+)`, not `([^`]+)`\.")


def corrected(project_id: str, guess: str) -> str:
    """Replace each command in backticks that an established fix is against. The latest fix wins."""
    lessons = Lesson.objects.filter(
        turn__transcript__project=project_id,
        turn__voice=TurnKind.COMMAND,
        rule__status=Status.ACTIVE,
    )
    for lesson in lessons.select_related("rule__score").order_by("turn__at", "pk"):
        assert lesson.rule
        is_trusted = not (lesson.rule.is_warning or ratings.is_in_doubt(lesson.rule))
        if is_trusted and (fix := _FIX.fullmatch(lesson.text)):
            guess = "`".join(
                _replaced(part, right=fix[1], wrong=fix[2]) if number % 2 else part
                for number, part in enumerate(guess.split("`"))
            )
    return guess


def correct(project_id: str) -> None:
    """Correct the project's guessed commands, except those that somebody reworded or pinned."""
    ours = Entry.objects.active().filter(
        scope=project_id, source=SOURCE, author_kind=ActorKind.SYSTEM, pinned=False
    )
    for entry in ours:
        if (words := corrected(project_id, entry.text)) != entry.text:
            author = Actor(ActorKind.SYSTEM, SOURCE, user_id=entry.owner_id)
            # It is refused if another entry has these words, or this user may only read.
            with suppress(AisquareError), writing():
                edits.edit(author, entry, edits.EntryChanges(text=words))


def _replaced(command: str, *, right: str, wrong: str) -> str:
    is_wrong = f"{command} ".startswith(f"{wrong} ") and not f"{command} ".startswith(f"{right} ")
    return right + command.removeprefix(wrong) if is_wrong else command
