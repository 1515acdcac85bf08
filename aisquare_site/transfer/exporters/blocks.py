"""Chooses the entries for the block that `export` manages in a file, and lays them out."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q

from aisquare_site.agents.briefing.entries import selection
from aisquare_site.agents.clientfiles import bullets
from aisquare_site.transfer.exporters.plans import ExportRequest
from memory.access.actors import ActorKind
from memory.core import frames, text
from memory.exchange import managed
from memory.models import Entry, Kind
from memory.models.entries import Outcome
from memory.playbook import ratings
from memory.rules.models import Rule

INTRO = [
    "## Project memory",
    "",
    f'Each entry is signed. {frames.WHOSE_WORD} There is more in `aisquare recall "words"`.',
]
STANDING = "Standing rules and pinned entries"
LEARNED = "Learned from past sessions (not the user's word)"
BY_KIND = {Kind.DECISION: "Decisions", Kind.SNIPPET: "Snippets"}
NOTES = "Notes"
HEADINGS = (STANDING, LEARNED, *BY_KIND.values(), NOTES)


@dataclass(frozen=True)
class ManagedBlock:
    text: str = ""
    entries: int = 0
    left_out: int = 0


def ranked(request: ExportRequest) -> list[Entry]:
    """Return the entries to export: standing ones, then learned rules, then the newest.

    Ids start with their time, so ordering by id is ordering by age.
    """
    wanted = Q(pinned=True) | Q(kind__in=[Kind.RULE, *selection.BRIEFED_KINDS])
    entries = request.entries().active().filter(wanted).exclude(outcome=Outcome.FAILED)
    settled = [e for e in entries.select_related("score").order_by("-uid") if not _is_in_doubt(e)]
    return sorted(settled, key=lambda e: (not e.pinned, min(HEADINGS.index(_heading(e)), 2)))


def fill(entries: Sequence[Entry], budget: int, opening: Sequence[str] = ()) -> ManagedBlock:
    """Make a block of at most `budget` tokens.

    An entry is whole or left out, since a client that has it here is not sent it again.
    """
    room = budget * text.BYTES_PER_TOKEN - text.size(managed.wrap([*opening, *INTRO]))
    sections: dict[str, dict[str, str]] = {}
    for entry in entries:
        if len(entry.text) >= room:
            continue
        heading, bullet = _heading(entry), _bullet(entry)
        cost = text.size(bullet) + 1 + (heading not in sections) * len(f"\n### {heading}\n\n")
        if cost <= room:
            room -= cost
            sections.setdefault(heading, {})[entry.uid] = bullet
    chosen = sum(map(len, sections.values()))
    lines = [*opening, *INTRO, *_laid_out(sections)]
    return ManagedBlock(managed.wrap(lines), chosen, len(entries) - chosen)


def alone(entry: Entry) -> ManagedBlock:
    """Make the block for a file that holds one entry.

    The user's own rule gets no introduction: it needs no warning, and there may be many such files.
    """
    is_own = entry.author_kind == ActorKind.PERSON and not entry.teammate
    is_users = is_own and _heading(entry) == STANDING
    lines = [*INTRO, *_laid_out({_heading(entry): {entry.uid: _bullet(entry)}})]
    return ManagedBlock(managed.wrap([_bullet(entry)] if is_users else lines), entries=1)


def _laid_out(sections: dict[str, dict[str, str]]) -> Iterable[str]:
    for heading in sorted(sections, key=HEADINGS.index):
        yield from ["", f"### {heading}", ""]
        yield from (bullet for _, bullet in sorted(sections[heading].items()))


def _bullet(entry: Entry) -> str:
    return "\n".join([bullets.of(entry), *bullets.reach_of(Rule.of(entry))])


def _heading(entry: Entry) -> str:
    if entry.kind == Kind.RULE and ratings.is_learned(entry, ratings.score_of(entry)):
        return LEARNED
    return STANDING if entry.is_standing else BY_KIND.get(Kind(entry.kind), NOTES)


def _is_in_doubt(entry: Entry) -> bool:
    return _heading(entry) == LEARNED and ratings.is_in_doubt(entry)
