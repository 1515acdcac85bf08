"""Hides the server's folders from its guests, in error messages that name files."""

from contextlib import suppress

from django.db import DatabaseError

from memory.access import viewers
from memory.core import caller, paths
from memory.models import Project

MASK = "(a folder on the server)"


def without_folders(said: str) -> str:
    if not viewers.is_guest() or ("/" not in said and "\\" not in said):
        return said
    folders = {str(paths.home()), str(caller.current().user_home())}
    with suppress(DatabaseError):
        folders.update(Project.objects.values_list("root", flat=True))
    for folder in sorted(folders, key=len, reverse=True):
        if len(folder) > len("C:\\"):
            said = said.replace(folder, MASK)
    return said
