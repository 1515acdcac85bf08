"""The admin's tables by subject. Django would list all fifty by app and alphabet."""

from dataclasses import dataclass
from typing import Any

from django import template
from django.http import HttpRequest

# For each subject: the tables that people come for, and then those that mostly explain them.
SUBJECTS = {
    "Memory": (
        "Entry Conflict Project Prompt Connector",
        "Revision Tag Checkout Pause Provenance Vector Distillate",
    ),
    "Team": ("Task Session Event Injection", "Bus Edit CheckRun Offer Mirror Outgoing Performed"),
    "Rules and skills": ("Rule Evidence Skill", "Score Marker SkillFile SkillUse"),
    "Wiki": ("Page", "Link PageName"),
    "Past sessions": ("Transcript Lesson", "Turn Episode Posting Scan Withheld EndedSession"),
    "Code": ("Snapshot", "Tie Seed"),
    "Sync": ("ServerLink Replica", "Synced Listing Edition Part"),
    "Background jobs": ("Failure", "OrmQ Success Schedule"),
    "Access and audit": (
        "User ApiKey AuditRecord LogEntry",
        "Membership Invitation LoginLink FailedLogins Receipt",
    ),
}

Table = dict[str, Any]
register = template.Library()


@dataclass
class Section:
    name: str
    main: list[Table]
    more: list[Table]

    @property
    def shows_more(self) -> bool:
        return not self.main or any(table["is_current"] for table in self.more)


@register.simple_tag
def admin_sections(app_list: list[dict[str, Any]], request: HttpRequest) -> list[Section]:
    """A table that no subject names is listed last, so that none is ever out of reach."""
    tables = {
        table["object_name"]: table | {"is_current": request.path.startswith(table["admin_url"])}
        for app in app_list
        for table in app["models"]
        if table["admin_url"]
    }

    def take(names: str) -> list[Table]:
        return [tables.pop(name) for name in names.split() if name in tables]

    sections = [Section(name, take(main), take(more)) for name, (main, more) in SUBJECTS.items()]
    sections.append(Section("Other", list(tables.values()), []))
    return [section for section in sections if section.main or section.more]
