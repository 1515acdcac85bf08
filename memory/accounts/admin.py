"""Read-only admin pages for users, keys and the audit log. `aisquare access` changes them."""

from django.contrib import admin
from django.contrib.admin.models import LogEntry

from memory.access import roles
from memory.access.roles import Capability
from memory.accounts import members
from memory.accounts.models import ApiKey, FailedLogins, Invitation, LoginLink, Membership
from memory.admin import cells, filters, menu
from memory.admin.base import RecordAdmin
from memory.models import AuditRecord, User


@admin.register(User)
class UserAdmin(RecordAdmin):
    view_needs = Capability.USERS
    list_display = ["username", "role", "differences", "is_active", "last_login"]
    list_filter = ["role", "is_active"]
    search_fields = ["username"]
    fields = ["username", "role", "may", "projects", "is_active", "last_login", "date_joined"]
    exclude = ["password", "groups", "user_permissions"]

    @admin.display(description="exceptions")
    def differences(self, user: User) -> str:
        return " ".join(roles.spell_exceptions(user.exceptions))

    def may(self, user: User) -> str:
        return ", ".join(roles.in_order(user.capabilities))

    def projects(self, user: User) -> str:
        return cells.lines(project.name for project in members.visible_projects(user))


@admin.register(Membership)
class MembershipAdmin(RecordAdmin):
    view_needs = Capability.USERS
    prefetched = ("user", "project")
    list_display = ["__str__", "user", "project", cells.age("created_at", "joined")]
    list_filter = [filters.ByProject]
    search_fields = ["user__username"]


@admin.register(ApiKey)
class ApiKeyAdmin(RecordAdmin):
    view_needs = Capability.USERS
    prefetched = ("user",)
    list_display = ["name", "public_id", "user", cells.age("created_at", "issued"), "last_used_at"]
    list_filter = ["personal", "created_at"]
    search_fields = ["name", "user__username"]
    exclude = ["digest", "former_digest", "revoked_at"]


@admin.register(Invitation)
class InvitationAdmin(RecordAdmin):
    view_needs = Capability.USERS
    prefetched = ("user", "issuer")
    list_display = ["__str__", "public_id", "user", "issuer"]
    list_filter = ["expires_at"]
    search_fields = ["user__username"]
    exclude = ["digest"]


@admin.register(LoginLink)
class LoginLinkAdmin(RecordAdmin):
    prefetched = ("user",)
    list_display = ["__str__", "user"]
    list_filter = ["expires_at"]
    search_fields = ["user__username"]
    exclude = ["digest"]


@admin.register(FailedLogins)
class FailedLoginsAdmin(RecordAdmin):
    list_display = ["__str__", "resets_at"]
    list_filter = ["resets_at"]
    search_fields = ["source"]


@admin.register(AuditRecord)
class AuditRecordAdmin(RecordAdmin):
    view_needs = Capability.AUDIT
    list_display = [
        "deed",
        "ref",
        "user_name",
        "allowed",
        "times",
        "surface",
        cells.age("at", "when"),
    ]
    list_filter = ["allowed", filters.ByProject, filters.common("user_name", "user"), "at"]
    search_fields = ["deed", "ref", "user_name", "session_id"]


@admin.register(LogEntry)
class LogEntryAdmin(RecordAdmin):
    prefetched = ("user", "content_type")
    list_display = [
        "object_repr",
        "table",
        "change_message",
        "user",
        cells.age("action_time", "when"),
    ]
    list_filter = ["action_flag", "action_time"]
    search_fields = ["object_repr", "change_message"]

    def table(self, row: LogEntry) -> str:
        return row.content_type.name if row.content_type else ""


menu.ACCESS.add(
    [User, ApiKey, AuditRecord, LogEntry], more=[Membership, Invitation, LoginLink, FailedLogins]
)
