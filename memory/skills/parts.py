"""Reads and writes a skill's files and confidence, for sync, imports and exports."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet

from memory.access.actors import Actor, ActorKind
from memory.core import intake, limits
from memory.exchange import bundles
from memory.exchange.parts import EntryParts, Part
from memory.models import Entry, Kind
from memory.skills import manifests, sidetables
from memory.skills.models import Confidence, Skill, SkillFile


class SkillParts(EntryParts):
    """A part has `files`, `confidence` and `earned_by`. The files are saved as attachments."""

    kind = Kind.SKILL
    left_out_hint = "Skills of several files are left out. See `aisquare skill export`."

    def left_out(self) -> Q:
        # Without its other files a skill would be imported broken.
        others = SkillFile.objects.filter(dropped_in=None).exclude(path=bundles.MANIFEST)
        return Q(kind=Kind.SKILL, skill__in=others.values("skill"))

    def read(self, entries: Sequence[Entry]) -> dict[int, dict[str, Any]]:
        by_key = {entry.pk: entry for entry in entries}
        return {
            skill.entry_id: {
                "files": sidetables.files_of(by_key[skill.entry_id]),
                "confidence": skill.confidence,
                "earned_by": skill.earned_by,
            }
            for skill in Skill.objects.filter(entry__in=by_key)
        }

    def checked(self, entry: Entry, part: Part) -> dict[str, Any]:
        """Check the files, and take the entry's text from SKILL.md whatever was sent with it."""
        files = bundles.checked(part["files"])
        entry.text = sidetables.stored_text_of(bundles.manifest_in(files))
        manifests.checked_name(entry.title)
        return {
            "files": files,
            "confidence": intake.choice(part["confidence"], "confidence", Confidence.values),
            "earned_by": sidetables.earner_name(part["earned_by"]),
        }

    def assign(self, entry: Entry, part: Part) -> None:
        entry.text = sidetables.text_of(bundles.manifest_in(part["files"]))

    def replace(self, saved: Sequence[tuple[Entry, Part]]) -> None:
        for entry, part in saved:
            Skill.objects.filter(entry=entry).update(
                confidence=part["confidence"], earned_by=part["earned_by"]
            )

    def add_imported(self, actor: Actor, entry: Entry, part: Part) -> None:
        skill = entry.skill
        if entry.author_kind == ActorKind.AGENT:
            skill.earned_by = skill.earned_by or entry.author[: limits.NAME_CHARS].lower()
        if actor.is_person:
            skill.raise_to(manifests.read(entry.text, entry.title).confidence)
        skill.save()

    def namesakes(self, entry: Entry, name: str) -> QuerySet[Entry]:
        return sidetables.namesakes(Entry(pk=entry.pk, scope=entry.scope, title=name)).active()


PARTS = SkillParts()
