"""The wiki's tables: pages, the names that they answer to, and the links between them."""

from datetime import timedelta
from typing import Any, NamedTuple

from django.db import models
from django.utils import timezone

from memory.access import viewers
from memory.core import limits
from memory.models.entries import Entry

# A verification expires after this long, and an unverified page counts as overdue.
FRESH_FOR = timedelta(days=45)
CHARS_PER_TOKEN = 4


class PageType(models.TextChoices):
    INDEX = "index"
    ENTITY = "entity"
    CONCEPT = "concept"
    SUMMARY = "summary"
    COMPARISON = "comparison"
    ANALYSIS = "analysis"
    DATATABLE = "datatable"
    VIEW = "view"
    SOURCE = "source"


class LinkType(models.TextChoices):
    RELATES = "relates"
    SUPERSEDES = "supersedes"
    PART_OF = "part-of"
    MENTIONS = "mentions"
    SOURCE = "source"
    REFERENCES = "references"
    EMBEDS = "embeds"


def tokens_in(chars: int) -> int:
    """Return an estimate of the tokens in a text of `chars` characters."""
    return -(-chars // CHARS_PER_TOKEN)


class ParsedPage(NamedTuple):
    """Holds what `parser.of` extracts from a page."""

    # The input that was parsed: title, front matter and body.
    read: tuple[str, str, str]
    summary: str
    statements: list[Any]
    # Each is a link type and the target's name.
    links: list[tuple[str, str]]
    properties: dict[str, Any]


class Page(viewers.Guarded):
    """Holds what a wiki page has besides its entry. `sidetables` fills in the derived columns."""

    REVISED = ("type", "aliases", "path", "uri", "front_matter")
    SEEN = viewers.with_entry("entry")

    entry = models.OneToOneField(Entry, models.CASCADE, primary_key=True, related_name="page")
    type = models.CharField(max_length=16, choices=PageType, default=PageType.CONCEPT)
    slug = models.CharField(max_length=limits.NAME_CHARS)
    aliases = models.JSONField(default=list, blank=True)
    path = models.TextField(blank=True, help_text="Its file in the vault that it came from.")
    uri = models.TextField(blank=True, help_text="Where a source came from.")
    verified_at = models.DateTimeField(null=True, blank=True)
    # Copied from the entry, so that walking the graph reads no bodies.
    scope = models.CharField(max_length=32, editable=False)
    live = models.BooleanField(default=True, editable=False)
    title = models.CharField(max_length=limits.TITLE_CHARS, editable=False)
    chars = models.PositiveIntegerField(default=0, editable=False)
    digest = models.CharField(max_length=32, editable=False)
    summary = models.TextField(blank=True, editable=False)
    # From the last vault import: the file's path, the file's digest, and the digest of the page as
    # that import left it.
    imported = models.JSONField(default=list, blank=True, editable=False)
    front_matter = models.TextField(blank=True, help_text="As it was written in that file.")
    properties = models.JSONField(default=dict, blank=True, editable=False)
    statements = models.JSONField(default=list, blank=True, editable=False)

    # A cache that `parser.of` keeps. It is not a column.
    parsed: ParsedPage | None = None

    class Meta:
        db_table = "memory_page"
        indexes = [models.Index(fields=["scope", "live", "slug"], name="page_by_slug")]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def of(cls, entry: Entry) -> "Page":
        """Return the entry's page, or a new one that will be saved with the entry."""
        return getattr(entry, "page", None) or cls(entry=entry)

    @property
    def tokens(self) -> int:
        return tokens_in(self.chars)

    def other_words(self) -> str:
        """Return the aliases and property values, which search indexes with the entry."""
        values = (
            value if isinstance(value, list) else [value] for value in self.properties.values()
        )
        said = [one for value in values for one in value if isinstance(one, str)]
        return "\n".join([*self.aliases, *said])

    @property
    def freshness(self) -> str:
        has_run_out = self.verified_at and timezone.now() - self.verified_at > FRESH_FOR
        if has_run_out or self.entry.stale_reason:
            return "stale"
        return "verified" if self.verified_at else "unverified"


class PageName(viewers.Guarded):
    """Indexes a page under one of its names. `names.key_of` makes the key."""

    SEEN = viewers.with_entry("page__entry")

    page = models.ForeignKey(Page, models.CASCADE, related_name="names")
    key = models.TextField(db_index=True)

    class Meta:
        db_table = "memory_pagename"

    def __str__(self) -> str:
        return self.key


def _both_ends(viewer: viewers.Viewer) -> models.Q:
    """Limit a viewer to the links whose two pages they may see."""
    target = models.Q(target=None) | viewers.with_entry("target__entry")(viewer)
    return viewers.with_entry("origin__entry")(viewer) & target


class Link(viewers.Guarded):
    """Joins one page to another.

    A link is "wanted" while it has no target, and "dangling" while its target is not active.
    """

    SEEN = _both_ends

    origin = models.ForeignKey(Page, models.CASCADE, related_name="links")
    target = models.ForeignKey(Page, models.SET_NULL, null=True, related_name="backlinks")
    type = models.CharField(max_length=16, choices=LinkType)
    written = models.BooleanField(default=False, help_text="It stands in the page's own text.")
    ambiguous = models.BooleanField(default=False, help_text="Its name fits several pages.")
    name = models.TextField()
    key = models.TextField(db_index=True, editable=False)

    class Meta:
        db_table = "memory_link"

    def __str__(self) -> str:
        return f"{self.type} {self.name}"
