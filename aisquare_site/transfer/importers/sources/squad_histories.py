"""Reads a Squad agent's history.md, and the team's wisdom.md."""

from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.importers.rows import moment, stamp
from aisquare_site.transfer.importers.sources.squad_decisions import DATE, signed
from memory.core.text import clean
from memory.exchange import instructions
from memory.exchange.records import Record
from memory.histories import names
from memory.models import Kind, Pool

SECTIONS = (
    *("core context", "recent updates", "context", "learnings", "decisions"),
    *("patterns", "anti-patterns", "issues", "references"),
)
PLACEHOLDERS = ("<!--", "Initial setup complete", "Reusable patterns and heuristics learned")


def items(text: str, agent: str) -> list[ImportItem]:
    """Return the agent's history items, or notes for the whole team if there is no agent."""
    # The file's title only names the agent.
    text = clean(text)
    first, _, rest = text.lstrip().partition("\n")
    records = instructions.split(rest if first.startswith("# ") else text)
    return [_item(record, agent) for record in records if not _is_empty(record.text)]


def _is_empty(text: str) -> bool:
    return text.lower() in SECTIONS or text.startswith(PLACEHOLDERS) or bool(DATE.fullmatch(text))


def _item(found: Record, agent: str) -> ImportItem:
    headings = found.title.split(" > ")
    dated = DATE.search(found.title) or DATE.search(found.text[:60])
    topics = (DATE.sub("", one).strip(" :—–-()") for one in headings if one.lower() not in SECTIONS)
    sections = [one.lower().replace(" ", "-") for one in headings if one.lower() in SECTIONS]
    record = Record(
        found.text,
        [names.TAG + agent, *sections] if agent else [*sections],
        Pool.PROJECT,
        Kind.HISTORY if agent else Kind.NOTE,
        title=" > ".join(filter(None, topics)),
        created_at=stamp(moment(dated[0])) if dated else "",
        **signed(agent),
    )
    return ImportItem(record)
