"""The admin of the wiki's tables. A page's text is edited on its entry."""

from django.contrib import admin

from memory.access.roles import Capability
from memory.admin import cells, menu
from memory.admin.base import RecordAdmin
from memory.wiki.models import Link, Page, PageName


@admin.register(Page)
class PageAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["title", "type", "slug", "live", "tokens", "words"]
    list_filter = ["type", "live"]
    search_fields = ["entry__uid", "title", "slug", "path"]

    @admin.display(description="entry")
    def words(self, page: Page) -> str:
        return cells.link(page.entry)


@admin.register(Link)
class LinkAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("origin", "target")
    list_display = ["name", "type", "origin", "target", "written"]
    list_filter = ["type", "written", "ambiguous", ("target", admin.EmptyFieldListFilter)]
    search_fields = ["name", "origin__title"]


@admin.register(PageName)
class PageNameAdmin(RecordAdmin):
    prefetched = ("page",)
    list_display = ["key", "page"]
    list_filter = ["page__type", "page__live"]
    search_fields = ["key"]


menu.section("Wiki", 40).add([Page], more=[Link, PageName])
