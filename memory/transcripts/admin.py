"""The admin pages for past sessions and what is drawn from them."""

from collections.abc import Iterable

from django.contrib import admin

from memory.admin import cells, filters, menu
from memory.admin.base import RecordAdmin
from memory.admin.purge import purge
from memory.transcripts.models import (
    EndedSession,
    Episode,
    Lesson,
    Posting,
    Scan,
    Transcript,
    Turn,
    Withheld,
)


@admin.register(Transcript)
class TranscriptAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = [cells.short_id, "agent", "project", "size", cells.age("ended_at", "ended")]
    list_filter = [filters.ByProject, filters.common("agent"), "purged", "ended_at"]
    search_fields = ["uid", "session_id", "path"]
    fields = [
        *("uid", "project", "agent", "session_id", "branch", "contents", "diary", "path", "folder"),
        *("started_at", "ended_at", "mined_at", "purged"),
    ]
    actions = [purge]

    def buttons(self, row: Transcript) -> Iterable[str]:
        return [] if row.purged else ["purge"]

    def contents(self, transcript: Transcript) -> str:
        return cells.list_link(Turn, f"{transcript.size:,} turns", transcript=transcript.pk)


@admin.register(Turn)
class TurnAdmin(RecordAdmin):
    prefetched = ("transcript",)
    list_display = ["__str__", "voice", "words", "transcript"]
    list_filter = ["voice", "failed"]
    search_fields = ["text", "transcript__session_id"]
    fields = ["whole_text", "voice", "at", "number", "transcript"]

    @admin.display(description="text")
    def words(self, turn: Turn) -> str:
        return cells.excerpt(turn.words)

    @admin.display(description="text")
    def whole_text(self, turn: Turn) -> str:
        return cells.verbatim(turn.words)


@admin.register(Episode)
class EpisodeAdmin(RecordAdmin):
    prefetched = ("transcript",)
    list_display = ["__str__", "transcript", "branch", "at"]
    list_filter = ["at"]
    search_fields = ["branch", "transcript__session_id"]


@admin.register(Posting)
class PostingAdmin(RecordAdmin):
    prefetched = ("episode",)
    list_display = ["__str__", "episode", "weight"]
    list_filter = ["episode__at"]
    search_fields = ["episode__transcript__session_id"]


@admin.register(Scan)
class ScanAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["__str__", "enabled", "is_due", "scanned_at"]
    list_filter = [filters.ByProject]
    search_fields = ["project__name"]


@admin.register(Lesson)
class LessonAdmin(RecordAdmin):
    prefetched = ("rule",)
    list_display = ["__str__", "text", "rule"]
    list_filter = [("rule", admin.EmptyFieldListFilter)]
    search_fields = ["text"]


@admin.register(Withheld)
class WithheldAdmin(RecordAdmin):
    list_display = ["__str__", "with_answer"]
    list_filter = ["with_answer"]
    search_fields = ["session_id"]
    # A short text could be guessed from its digest.
    exclude = ["digest", "opening"]


@admin.register(EndedSession)
class EndedSessionAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["__str__", "project", "path"]
    list_filter = [filters.ByProject]
    search_fields = ["session_id", "path"]


menu.section("Past sessions", 50).add(
    [Transcript, Lesson], more=[Turn, Episode, Posting, Scan, Withheld, EndedSession]
)
