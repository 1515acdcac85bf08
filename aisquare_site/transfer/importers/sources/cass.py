"""Reads cass-memory's JSON, and its playbook in YAML.

Only what `cm context --json` prints is documented. The other field names of a playbook or a diary
are guesses.
"""

from aisquare_site.transfer.importers.base import (
    ImportItem,
    ImportRun,
    ImportSource,
    SourceContents,
)
from aisquare_site.transfer.importers.details import Feedback, LearnedDetail
from aisquare_site.transfer.importers.rows import SourceRow
from memory.access.actors import ActorKind
from memory.core.errors import AisquareError
from memory.exchange import yamlfields
from memory.exchange.records import Record
from memory.models import Kind, Pool, Status
from memory.playbook import confidence

NAME = "cass-memory"
RULES = ("relevantBullets", "bullets", "playbook", "rules")
WARNINGS = "antiPatterns"
SNIPPETS = "historySnippets"
DIARIES = ("diary", "diaries", "diaryEntries")
DIARY_PARTS = {
    "summary": "",
    "accomplishments": "Done",
    "decisions": "Decided",
    "challenges": "In the way",
    "preferences": "Preferences",
    "keyLearnings": "Learned",
    "outcomes": "Outcomes",
    "outcome": "Outcome",
}
SESSIONS_NEEDED = {"candidate": 0, "proven": confidence.SESSIONS_TO_PROVE}
# A count is carried over as one piece of evidence for each, up to this.
MAX_COUNTED = 200


def recognises(run: ImportRun) -> bool:
    return not run.path.is_dir() and bool(_unwrap(run))


def read(run: ImportRun) -> SourceContents:
    if not (top := _unwrap(run)):
        raise AisquareError("invalid_file", "it holds no JSON or YAML with bullets or a diary.")
    items = [_rule(row, is_warning=False) for name in RULES for row in top.rows(name)]
    items += [_rule(row, is_warning=True) for row in top.rows(WARNINGS)]
    items += [_diary(row) for name in DIARIES for row in top.rows(name)]
    return SourceContents(items + [_snippet(row) for row in top.rows(SNIPPETS)])


def _unwrap(run: ImportRun) -> SourceRow:
    """Return the object that holds the lists of rules and diaries, however it is wrapped."""
    is_yaml = run.path.suffix.lower() in (".yaml", ".yml")
    document = _playbook(run) if is_yaml else run.json
    if isinstance(document, list):
        first = SourceRow(document[0] if document else None)
        if "content" in first and "text" not in first:
            return SourceRow({RULES[0]: document})
        return SourceRow({DIARIES[0]: document} if "accomplishments" in first else None)
    top = SourceRow(document)
    if "accomplishments" in top:
        return SourceRow({DIARIES[0]: [document]})
    for row in (top, top.row("data"), top.row("playbook"), top.row("data").row("playbook")):
        is_named = any(name in row for name in (RULES[0], WARNINGS, SNIPPETS))
        has_rules = any("content" in one for name in RULES for one in row.rows(name))
        if is_named or has_rules or any(row.rows(name) for name in DIARIES):
            return row
    return SourceRow(None)


def _playbook(run: ImportRun) -> object:
    """Parse the YAML and drop null fields, which would otherwise be read as the word "null"."""

    def without_nulls(value: object) -> object:
        if isinstance(value, dict):
            return {k: without_nulls(v) for k, v in value.items() if v not in ("null", "~")}
        return list(map(without_nulls, value)) if isinstance(value, list) else value

    return without_nulls(yamlfields.read(run.text))


def _rule(row: SourceRow, *, is_warning: bool) -> ImportItem:
    """Return a rule's item. An anti-pattern already says what not to do, so it is a plain rule."""
    is_warning = is_warning or row.flag("isNegative") or "anti" in row.word("type")
    maturity = row.word("maturity")
    status = Status.PROPOSED if maturity == "candidate" else Status.ACTIVE
    if row.flag("deprecated") or maturity == "deprecated" or row.word("state") == "retired":
        status = Status.ARCHIVED
    record = Record(
        row["content"],
        [*row.strings("tags"), *(["anti-pattern"] if is_warning else [])],
        Pool.USER if row.word("scope") == "global" else Pool.PROJECT,
        Kind.RULE,
        pinned=row.flag("pinned"),
        status=status,
        author=NAME,
        author_kind=ActorKind.AGENT,
        created_at=row.stamp("createdAt"),
        why=row["reasoning"],
    )
    detail = LearnedDetail(row["category"], _feedback(row))
    return ImportItem(record, key=row["id"], updated_at=row.stamp("updatedAt"), detail=detail)


def _feedback(row: SourceRow) -> tuple[Feedback, ...]:
    """Return a rule's evidence, adding placeholders where there are only counts or a maturity."""
    events = [
        Feedback(
            event["sessionPath"][-255:] or f"{NAME}:{number}",
            event.word("type") == "helpful",
            event.time("timestamp"),
            event["reason"],
        )
        for number, event in enumerate(row.rows("feedbackEvents") or row.rows("feedback"))
        if event.word("type") in ("helpful", "harmful")
    ]
    needed = SESSIONS_NEEDED.get(row.word("maturity"), confidence.SESSIONS_TO_ESTABLISH)
    for word, least in (("helpful", needed), ("harmful", 0)):
        helpful = word == "helpful"
        heard = len({event.session for event in events if event.helpful == helpful})
        wanted = min(max(row.number(f"{word}Count"), least), MAX_COUNTED)
        reason = f"Stands for its count or maturity in {NAME}."
        events += [
            Feedback(f"{NAME}:{word}:{n}", helpful, reason=reason) for n in range(heard, wanted)
        ]
    return tuple(events)


def _diary(row: SourceRow) -> ImportItem:
    lines = []
    for name, lead in DIARY_PARTS.items():
        said = row.strings(name) if isinstance(row.get(name), list) else [row[name].strip()]
        lines += [f"{lead}: {one}" if lead else one for one in said if one]
    return _diary_item(row, "\n".join(lines), key=row["id"] and f"diary {row['id']}")


def _snippet(row: SourceRow) -> ImportItem:
    return _diary_item(row, row["snippet"], key="")


def _diary_item(row: SourceRow, text: str, key: str) -> ImportItem:
    record = Record(
        text,
        row.strings("tags"),
        Pool.PROJECT,
        Kind.DIARY,
        author=row["agent"] or NAME,
        author_kind=ActorKind.AGENT,
        created_at=row.stamp("timestamp") or row.stamp("createdAt"),
        agent=row["agent"],
    )
    return ImportItem(record, key=key, chatter=True)


SOURCE = ImportSource(NAME, "cass-memory's JSON or YAML", recognises, read)
