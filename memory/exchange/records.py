"""Defines `Record`, the form of an entry that file readers return and file writers take."""

from dataclasses import dataclass, field


@dataclass
class Record:
    """An entry as a file holds it. A pool of None leaves the choice to the importer."""

    text: str
    tags: list[str] = field(default_factory=list)
    pool: str | None = None
    kind: str = "note"
    # Packed with the flag of a warning. See `memory.models.headings`.
    title: str = ""
    pinned: bool = False
    files: list[str] = field(default_factory=list)
    status: str = "active"
    author: str = ""
    author_kind: str = ""
    created_at: str = ""
    agent: str = ""
    action: str = ""
    why: str = ""
    outcome: str = ""
    category: str = ""
    on_command: list[str] = field(default_factory=list)
    on_path: list[str] = field(default_factory=list)
    blocks: bool = False
    stale_reason: str = ""

    @property
    def has_rule(self) -> bool:
        return self.kind == "rule" and bool(self.category or self.on_command or self.on_path)
