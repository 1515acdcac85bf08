"""Finds the project that a past session belongs to, even if its folder has moved or gone."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from memory.core import git, intake, limits
from memory.models import Checkout, Project
from memory.projects import places
from memory.projects.places import Place
from memory.transcripts.models import Transcript
from memory.transcripts.readers.base import RawSession


@dataclass
class Placer:
    """Maps sessions to checkouts, and caches the answer for each folder."""

    here: Place
    # Folders that the user says were this project's.
    adopted: list[str] = field(default_factory=list)
    _found: dict[tuple[str, str], tuple[Place, bool]] = field(default_factory=dict)

    def adopts(self, folder: str) -> bool:
        return any(Path(folder).is_relative_to(old) for old in self.adopted)

    def own_place(self, session: RawSession) -> Place | None:
        """Return the session's checkout, if that is one of this project's."""
        place = self.place(session, is_named=False)
        return place if place and place.project.pk == self.here.project.pk else None

    def place(self, session: RawSession, *, is_named: bool) -> Place | None:
        """Return the session's checkout.

        A file that the user named goes to this project, unless its folder is another project's.
        """
        if not session.folder:
            return self.here if is_named else None
        if self.adopts(session.folder):
            return self.here
        key = session.folder, session.remote
        if key not in self._found:
            self._found[key] = _locate(session)
        place, is_sure = self._found[key]
        return self.here if is_named and not is_sure else place


def stored_folder(session: RawSession) -> str:
    return intake.excerpt(session.folder, limits.PATH_CHARS)


def known_folders(here: Place) -> list[Path]:
    paths = Checkout.objects.values_list("path", flat=True)
    return list(dict.fromkeys([here.top, *map(Path, paths)]))


def _locate(session: RawSession) -> tuple[Place, bool]:
    """Return the session's checkout, and whether more than a missing folder's name points to it."""
    # The root keeps a path from another system from being read as relative to this process.
    folder = Path("/", stored_folder(session))
    if os.path.isdir(folder):
        return places.locate(folder), True
    if project := _former_project(session, folder):
        return places.place_of(project), True
    place = places.locate(folder)
    return place, place.unsaved is None or os.path.isdir(place.top)


def _former_project(session: RawSession, folder: Path) -> Project | None:
    if earlier := Transcript.objects.filter(folder=stored_folder(session)).last():
        return earlier.project
    remote = session.remote and git.normalise_remote(session.remote.replace("\0", ""), folder)
    clone = Checkout.objects.filter(remote=remote).first() if remote else None
    return clone.project if clone else None
