"""The models that every other app builds on: users, projects, entries and prompts."""

from memory.models.audit import AuditRecord
from memory.models.capture import Pause
from memory.models.entries import Entry, Kind, Pool, Status
from memory.models.projects import Checkout, Project
from memory.models.revisions import Revision
from memory.models.tags import Tag
from memory.models.traffic import Injection, Prompt, Receipt
from memory.models.users import OWNER_ID, User

__all__ = [
    "OWNER_ID",
    "AuditRecord",
    "Checkout",
    "Entry",
    "Injection",
    "Kind",
    "Pause",
    "Pool",
    "Project",
    "Prompt",
    "Receipt",
    "Revision",
    "Status",
    "Tag",
    "User",
]
