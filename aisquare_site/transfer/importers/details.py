"""Saves the side tables of imported rules, pages and skills."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.utils import timezone

from aisquare_site.transfer.importers.base import Detail
from memory.access.actors import Actor
from memory.core import intake
from memory.entries import imports, storage
from memory.exchange import bundles, parts
from memory.exchange.records import Record
from memory.models import Entry, Kind, Status
from memory.playbook import evidence
from memory.playbook.models import Evidence, EvidenceVerdict, Score
from memory.rules import services


@dataclass(frozen=True)
class RuleDetail(Detail):
    category: str = ""
    on_path: tuple[str, ...] = ()

    def attach(self, actor: Actor, entry: Entry) -> None:
        services.configure(actor, entry, category=self.category, on_path=self.on_path)


@dataclass(frozen=True)
class ExportedRule(Detail):
    record: Record

    def attach(self, actor: Actor, entry: Entry) -> None:
        imports.save_kind_fields(actor, entry, self.record)


@dataclass(frozen=True)
class Feedback:
    session: str
    helpful: bool
    when: datetime | None = None
    reason: str = ""


@dataclass(frozen=True)
class LearnedDetail(Detail):
    """The evidence for a learned rule, by which it can fade or become a warning."""

    category: str
    feedback: tuple[Feedback, ...]

    def attach(self, actor: Actor, entry: Entry) -> None:
        services.configure(actor, entry, category=self.category or None)
        # Only a person may import evidence, or an agent could promote its own rule with a file.
        if not actor.is_person:
            return
        promoted = {"promoted": entry.status == Status.ACTIVE}
        Score.objects.get_or_create(entry_id=entry.pk, defaults=promoted)
        now = timezone.now()
        rows = [
            Evidence(
                session_id=intake.line(one.session[:255], "session"),
                verdict=EvidenceVerdict.HELPFUL if one.helpful else EvidenceVerdict.HARMFUL,
                source=entry.source,
                author=entry.author,
                created_at=min(one.when or now, now),
                reason=intake.excerpt(one.reason, evidence.REASON_CHARS),
            )
            for one in reversed(self.feedback)
        ]
        evidence.save_imported(entry, rows)


@dataclass(frozen=True)
class PageDetail(Detail):
    type: str
    slug: str = ""
    uri: str = ""
    front_matter: str = ""
    verified_at: datetime | None = None
    # Beyond those in its text: each a type, and the name of a page.
    links: tuple[tuple[str, str], ...] = ()

    def prepare(self, entry: Entry) -> None:
        pages = parts.of(Kind.PAGE)
        part = {
            "type": self.type,
            "uri": self.uri,
            "front_matter": self.front_matter,
            "slug": pages.name_of(entry) or intake.line(self.slug, "slug"),
            "verified_at": self.verified_at and min(self.verified_at, timezone.now()),
        }
        pages.assign(entry, part)
        storage.normalise(entry)

    def attach(self, actor: Actor, entry: Entry) -> None:
        parts.of(Kind.PAGE).add_imported(actor, entry, {"links": self.links})


@dataclass(frozen=True)
class SkillDetail(Detail):
    files: tuple[bundles.BundleFile, ...]

    def prepare(self, entry: Entry) -> None:
        parts.of(Kind.SKILL).assign(entry, {"files": self._checked})
        storage.normalise(entry)

    def attachments(self) -> list[bundles.BundleFile]:
        return self._checked

    @cached_property
    def _checked(self) -> list[bundles.BundleFile]:
        return bundles.checked(self.files)

    def attach(self, actor: Actor, entry: Entry) -> None:
        parts.of(Kind.SKILL).add_imported(actor, entry, {})
