from memory.accounts.models import (
    ApiKey,
    AuditRecord,
    FailedLogins,
    Invitation,
    LoginLink,
    Membership,
    User,
)
from memory.models.capture import Pause
from memory.models.conflicts import Conflict
from memory.models.connectors import Connector
from memory.models.entries import Entry, Kind, Pool, Status
from memory.models.evidence import Evidence, Marker, Score, Verdict
from memory.models.projects import Checkout, Project
from memory.models.provenance import Provenance
from memory.models.revisions import Revision
from memory.models.rules import Rule
from memory.models.skills import Skill, SkillFile, SkillUse
from memory.models.sync import Edition, Listing, Part, Replica, ServerLink, Synced
from memory.models.tags import Tag
from memory.models.traffic import Injection, Prompt, Receipt
from memory.models.transcripts import (
    EndedSession,
    Episode,
    Lesson,
    Posting,
    Scan,
    Transcript,
    Turn,
    Voice,
    Withheld,
)
from memory.models.vectors import Vector
from memory.models.wiki import Link, LinkType, Page, PageName, PageType

__all__ = [
    "ApiKey",
    "AuditRecord",
    "Checkout",
    "Conflict",
    "Connector",
    "Edition",
    "EndedSession",
    "Entry",
    "Episode",
    "Evidence",
    "FailedLogins",
    "Injection",
    "Invitation",
    "Kind",
    "Lesson",
    "Link",
    "LinkType",
    "Listing",
    "LoginLink",
    "Marker",
    "Membership",
    "Page",
    "PageName",
    "PageType",
    "Part",
    "Pause",
    "Pool",
    "Posting",
    "Project",
    "Prompt",
    "Provenance",
    "Receipt",
    "Replica",
    "Revision",
    "Rule",
    "Scan",
    "Score",
    "ServerLink",
    "Skill",
    "SkillFile",
    "SkillUse",
    "Status",
    "Synced",
    "Tag",
    "Transcript",
    "Turn",
    "User",
    "Vector",
    "Verdict",
    "Voice",
    "Withheld",
]
