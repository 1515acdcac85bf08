"""Copies the notes that a client keeps on a project into entries, for other clients to see."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from memory.access.actors import Actor, ActorKind
from memory.core import limits, text, textfiles
from memory.core.errors import AisquareError
from memory.entries import imports
from memory.exchange import frontmatter, instructions
from memory.exchange.records import Record
from memory.models import Entry, Pool
from memory.models.projects import storable
from memory.projects.places import Place
from memory.transcripts import clientpaths
from memory.transcripts.readers import gemini
from memory.transcripts.storage import withheld

INDEX = "MEMORY.md"

# A line of the index that only points to another note.
_POINTER = re.compile(
    r"^[ \t]{0,8}(?:[-*] )?\[[^\]\n]{1,300}\]\([^)\n]{1,300}\.md\).*", re.MULTILINE
)


def mirror(
    owner_id: int, place: Place, checkouts: list[Path], has_changed: Callable[[Path, Path], bool]
) -> Iterator[tuple[Path, str]]:
    """Update the entries of notes that changed or were deleted. Yield each file and its problem."""
    for agent, top, folder in _folders(checkouts):
        actor = Actor(ActorKind.AGENT, "job", agent, user_id=owner_id)
        mirrored = Entry.objects.active().filter(
            scope=place.project.pk, source=agent, origin__startswith=f"{storable(folder)}{os.sep}"
        )
        origins = map(Path, mirrored.values_list("origin", flat=True))
        gone = {file for file in origins if not file.exists()}
        present = sorted(folder.glob("*.md"))[: limits.INSTRUCTION_FILES]
        changed = [file for file in present if file.is_file() and has_changed(file, top)]
        for file in [*gone, *changed]:
            try:
                records = [] if file in gone else _records(file)
                origin = storable(file)
                imports.mirror_file(
                    actor,
                    place,
                    records,
                    agent=agent,
                    origin=origin,
                    pool=Pool.PROJECT,
                    is_purged=withheld.PurgedTexts().are_in,
                )
                yield file, ""
            except AisquareError as problem:
                if problem.code.startswith("store_"):
                    raise
                yield file, f"Cannot read {file}: {problem.message}"


def _folders(checkouts: list[Path]) -> Iterator[tuple[str, Path, Path]]:
    for top in checkouts:
        yield "claude-code", top, clientpaths.claude_project(top) / "memory"
        if folder := gemini.project_folder(top):
            yield "gemini", top, folder / "memory"


def _records(file: Path) -> list[Record]:
    """Parse a note. The index file is a list of facts, and any other file is one fact."""
    written = text.clean(textfiles.read(file, limits.INSTRUCTION_BYTES).text)
    if file.name == INDEX:
        return list(instructions.split(_POINTER.sub("", written)))
    document = frontmatter.split(written)
    body = document.body.strip() or document.string("description")
    return [Record(body)] if body else []
