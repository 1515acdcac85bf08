"""What sets a skill apart from a plain entry. A write's attachments are the skill's files.

Every hook loads this module, so it imports `sidetables`, which needs YAML, only for a write.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from django.db.models import Q

from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.kinds import EntryKind, EntryWrite
from memory.models import Entry, Kind, Revision
from memory.skills.models import Skill


class SkillKind(EntryKind):
    def restore(self, write: EntryWrite, revision: Revision) -> None:
        from memory.skills import sidetables

        files = sidetables.files_of(write.entry, revision.number)
        if files != sidetables.files_of(write.entry):
            write.attachments = files

    def prepare_copy(self, write: EntryWrite, stored: Entry) -> None:
        """Copy the skill's files. A pool has one skill of a name, so the copy must leave it."""
        from memory.entries import teams
        from memory.skills import sidetables

        if write.entry.project_id == stored.project_id:
            message = (
                f"Skill {stored.short_id} is {teams.whose(stored)}. "
                "To keep your own, use `aisquare context promote`."
            )
            raise AisquareError("not_allowed", message, stored.uid)
        write.attachments = write.attachments or sidetables.files_of(write.copy_of or stored)

    def saving(
        self, actor: Actor, writes: Sequence[EntryWrite], action: str
    ) -> AbstractContextManager[None]:
        from memory.skills import sidetables

        return sidetables.while_saving(actor, writes)

    def announcement(self, entry: Entry) -> str:
        if skill := getattr(entry, "skill", None):
            return f"`aisquare skill show {skill.name}`: {skill.description}"
        return ""

    def search_words(self, entry: Entry) -> str:
        return entry.skill.other_words() if hasattr(entry, "skill") else ""

    def unlisted(self) -> Q:
        return Q(kind=Kind.SKILL, pk__in=Skill.objects.values("entry_id"))
