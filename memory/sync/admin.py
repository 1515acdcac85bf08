"""Read-only admin pages for the sync state. On a team server only the host sees them."""

from django.contrib import admin

from memory.admin import cells, menu
from memory.admin.base import RecordAdmin
from memory.sync.models import Edition, Listing, Part, Replica, ServerLink, Synced


@admin.register(ServerLink)
class ServerLinkAdmin(RecordAdmin):
    prefetched = ("project",)
    list_display = ["project", "url", "user", "profile", cells.age("created_at", "online since")]
    list_filter = ["profile"]
    search_fields = ["project__name", "url", "user", "server_project"]


@admin.register(Replica)
class ReplicaAdmin(RecordAdmin):
    list_display = ["scope", "url", "user", "cursor", "synced_at"]
    list_filter = ["profile"]
    search_fields = ["scope", "url", "user"]


@admin.register(Synced)
class SyncedAdmin(RecordAdmin):
    prefetched = ("replica",)
    list_display = ["uid", "replica", "state", "wanted", "reason"]
    list_filter = ["state", "wanted"]
    search_fields = ["uid", "reason"]


@admin.register(Listing)
class ListingAdmin(RecordAdmin):
    list_display = ["uid", "scope", "position", "state"]
    list_filter = ["state"]
    search_fields = ["uid", "scope"]
    exclude = ["entry", "fingerprint"]


@admin.register(Edition)
class EditionAdmin(RecordAdmin):
    list_display = ["name", "scope", "position"]
    list_filter = ["scope"]
    search_fields = ["name", "scope"]


@admin.register(Part)
class PartAdmin(RecordAdmin):
    prefetched = ("key",)
    list_display = ["uid", "number", "key"]
    list_filter = ["number"]
    search_fields = ["uid"]
    # It may be from a member's user pool.
    exclude = ["data"]


menu.section("Sync", 70).add([ServerLink, Replica], more=[Synced, Listing, Edition, Part])
