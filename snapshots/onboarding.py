"""Saves a project's first facts, such as how it is tested, from the files at its top."""

import os
from contextlib import suppress

from memory.access.actors import Actor, ActorKind
from memory.core import caller
from memory.core.errors import AisquareError
from memory.entries import creation, edits
from memory.models import Entry, Pool, Status
from memory.projects import places
from memory.store.transactions import writing
from memory.transcripts.analysis import guesses
from memory.transcripts.analysis.guesses import SOURCE
from snapshots import toolchains
from snapshots.models import Seed


def onboard(actor: Actor, place: places.Place, *, refresh: bool = False) -> list[Entry]:
    """Save the new facts, reword the outdated ones, and return both.

    With `refresh`, facts whose file has gone are archived.
    """
    caller.current().require_own_process()
    author = Actor(ActorKind.SYSTEM, SOURCE, user_id=actor.user_id)
    present = [name for name in toolchains.FILES if os.path.isfile(place.top / name)]
    notes = {name: toolchains.note(place.top, name) for name in present}
    seeded = []
    with writing():
        project = places.register(place)
        notes = {name: guesses.corrected(project.pk, note) for name, note in notes.items()}
        earlier = Entry.objects.filter(scope=project.pk, source=SOURCE)
        by_file = {entry.files[0]: entry for entry in earlier if entry.files}
        for name in toolchains.FILES:
            note, entry = notes.get(name), by_file.get(name)
            is_new = note and Seed.objects.get_or_create(project=project, file=name)[1]
            if note and is_new and entry is None:
                draft = creation.EntryDraft(note, Pool.PROJECT, tags=["onboarding"], files=[name])
                remembered = creation.remember(author, place, draft)
                if remembered.created:
                    seeded.append(remembered.entry)
            elif entry and _is_ours(author, entry):
                if note:
                    seeded += _renewed(author, place, entry, note)
                elif refresh and entry.status == Status.ACTIVE:
                    edits.archive(author, entry)
    return seeded


def _is_ours(author: Actor, entry: Entry) -> bool:
    """Return whether onboarding may change a fact: nobody has edited, pinned or retired it."""
    if entry.author_kind != ActorKind.SYSTEM or entry.is_standing:
        return False
    if entry.status == Status.ARCHIVED:
        return entry.revisions.filter(number=entry.revision, author=author.name).exists()
    return entry.status == Status.ACTIVE


def _renewed(author: Actor, place: places.Place, entry: Entry, note: str) -> list[Entry]:
    """Reword and restore a fact, and return it in a list if it changed."""
    revision = entry.revision
    # It is refused if somebody has remembered these very words already.
    with suppress(AisquareError), writing():
        if entry.text != note:
            entry = edits.edit(author, entry, edits.EntryChanges(text=note), place)
        if entry.status == Status.ARCHIVED:
            entry = edits.restore(author, entry)
    return [entry] if entry.revision != revision else []
