"""The admin of skills, their files and their uses. A skill is changed through its entry."""

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from memory.access.roles import Capability
from memory.admin import cells, menu
from memory.admin.base import RecordAdmin
from memory.skills.models import Skill, SkillFile, SkillUse


@admin.register(Skill)
class SkillAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("entry",)
    list_display = ["name", "about", "confidence", "earned_by", "entry"]
    list_filter = ["confidence", "entry__status"]
    search_fields = ["name", "description", "earned_by", "entry__uid"]
    readonly_fields = ["instructions"]

    def instructions(self, skill: Skill) -> str:
        return cells.verbatim(skill.entry.text)

    @admin.display(description="description")
    def about(self, skill: Skill) -> str:
        return cells.excerpt(skill.description)


@admin.register(SkillFile)
class SkillFileAdmin(RecordAdmin):
    view_needs = Capability.READ
    prefetched = ("skill",)
    exclude = ["content"]
    list_display = ["path", "skill", "executable", "redacted", "added_in", "dropped_in"]
    list_filter = ["executable", "redacted"]
    search_fields = ["path", "skill__name"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[SkillFile]:
        return super().get_queryset(request).defer("content")


@admin.register(SkillUse)
class SkillUseAdmin(RecordAdmin):
    prefetched = ("skill",)
    list_display = ["__str__", "skill", "session_id", cells.age("created_at", "when")]
    list_filter = ["created_at"]
    search_fields = ["session_id", "skill__name"]


menu.section("Rules and skills", 30).add([Skill], more=[SkillFile, SkillUse])
