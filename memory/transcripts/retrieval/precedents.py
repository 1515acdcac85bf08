"""Finds precedents: the episodes of earlier sessions and commits that bear on a prompt or file.

Most prompts have none, and saying nothing is then the right answer. docs/past-work.md gives the
method, and how the thresholds were set.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import PurePosixPath

from django.db.models import QuerySet

from memory.models.prepared import Prepared, slots
from memory.search import passages
from memory.transcripts.index import postings
from memory.transcripts.index.postings import EpisodeIndex, EpisodeQuery
from memory.transcripts.models import Episode, Transcript, Turn, TurnKind
from memory.transcripts.retrieval import exchanges, retractions

# The score that an episode needs: in a new project, and once it has enough text.
MIN_THRESHOLD, THRESHOLD = 0.5, 0.73
# The share of that threshold for an episode that is tied to the file in hand.
FILE_THRESHOLD_SHARE = 0.55
# Later prompts of a session are mostly about its own work, so they need a better match.
LATER_PROMPT_FACTOR = 1.3
# A second group is given only if it matches nearly as well as the first.
SHARE_OF_BEST = 0.8
MAX_GROUPS, CANDIDATES = 2, 6
# The likeness at which two episodes are on one matter: if the later says that it changes
# something, and if it does not.
SAME_IF_CHANGED, SAME = 0.22, 0.33
# The same for two small changes of one file, which need fewer words in common.
SAME_IF_TIED = 0.12
# How many episodes are compared with a precedent, and by how many of its words they are found.
COMPARED, KEYWORDS = 4, 40
# An episode is shown for a file without matching the prompt if it changed few files, and few
# other episodes are tied to that file.
FEW_FILES, FEW_TIES, MAX_TIES = 4, 6, 400

_CHANGE_OF_MIND = re.compile(
    r"\b(?:amend(?:ed|ing|ment)|supersed|overrul|revert|revers(?:e|ing) (?:the|our|that)"
    r"|no longer|scratch that|chang(?:e|ed|ing) (?:of|my|our) (?:mind|plan)|after all"
    r"|(?:switch|switched|switching|go|going|went) back to|new (?:rule|policy|decision)"
    r"|nicht mehr|planänderung|doch lieber|stattdessen|ya no|cambio de plan|finalement|больше не)"
    r"|改为|改成|不再",
    re.IGNORECASE,
)
_REASON = re.compile(
    r"\b(?:because|otherwise|instead of|rather than|on purpose|deliberate|intentional|invariant"
    r"|must|never|always|do not|don't|only|except|unless|so (?:that|it|we|the)"
    r"|since|keep|decid|settled|agreed"
    r"|weil|damit|muss|niemals|porque|nunca|siempre|parce que|jamais|perché|omdat|потому что)"
    r"|因为|必须|不要|ため",
    re.IGNORECASE,
)


@dataclass
class Precedent:
    """An episode that was found, with its main turns."""

    episode: Episode
    turns: list[Turn]
    # As a multiple of the threshold. It is 0 for one that only accompanies another.
    margin: float = 0.0
    why: str = ""

    @property
    def transcript(self) -> Transcript:
        return self.episode.transcript

    @cached_property
    def gist(self) -> str:
        """Return what the user said, and the last other turn."""
        shown = [turn for turn in self.turns if turn.voice == TurnKind.USER]
        shown += [turn for turn in self.turns if turn.voice != TurnKind.USER][-1:]
        return "\n".join(turn.text[:600] for turn in shown)

    @cached_property
    def stems(self) -> tuple[str, ...]:
        return postings.stems_of(self.gist)

    @property
    def order(self) -> tuple[datetime, int]:
        return self.episode.at, self.episode.pk

    @cached_property
    def changes_mind(self) -> bool:
        return changes_mind(self.gist)

    @property
    def gives_reason(self) -> bool:
        return bool(_REASON.search(self.gist.partition("\n")[2] or self.gist))


@dataclass
class PrecedentGroup:
    """The precedents on one matter, newest first. The first prevails where they differ."""

    precedents: list[Precedent]
    query: EpisodeQuery


@dataclass(frozen=True)
class Candidates:
    """Episodes' scores from the index alone. Most lookups find none, and stop there."""

    query: EpisodeQuery
    # By primary key, best first, as multiples of the threshold.
    margins: dict[int, float]


def matching(index: EpisodeIndex, prompt: str) -> Candidates:
    """Return the episodes whose score for a prompt reaches the threshold."""
    query = index.query(postings.terms_of(_head_and_tail(prompt)))
    return _over_threshold(index, query, 1)


def tied_to(index: EpisodeIndex, path: str) -> tuple[list[int], list[int]]:
    """Return the episodes that changed a file, and those that have its name among their words."""
    wanted = postings.file_term(path), PurePosixPath(path).name.lower()
    changed, naming = index.holders(wanted, MAX_TIES)
    return changed, naming


def about_file(
    index: EpisodeIndex, changed: list[int], naming: list[int], prompt: str
) -> Candidates:
    """Return the episodes on a file that match `prompt`, which is what the user last asked.

    If the file has little history, its episodes need not match.
    """
    tied = list(dict.fromkeys(changed + naming))
    found = _over_threshold(
        index, index.query(postings.terms_of(_head_and_tail(prompt))), FILE_THRESHOLD_SHARE, tied
    )
    unasked = tied if len(tied) <= FEW_TIES else changed * (len(changed) <= FEW_TIES)
    return Candidates(found.query, dict.fromkeys(unasked, 0.0) | found.margins)


@dataclass
class PrecedentFinder:
    """Loads candidates, and groups each good one with the latest episode on the same matter."""

    index: EpisodeIndex
    # The session that asks. Its own episodes are left out.
    session_id: str = ""
    # Episodes that it was sent before.
    sent: Collection[int] = ()
    # By their gist, since a forked session has copies of its parent's episodes.
    _taken: set[str] = field(default_factory=set)

    def for_prompt(self, candidates: Candidates, *, is_first: bool) -> list[PrecedentGroup]:
        # The best match counts even if it was sent before, or a repeated prompt would get worse.
        best = max(candidates.margins.values(), default=0)
        least = max(best * SHARE_OF_BEST, 1 if is_first else LATER_PROMPT_FACTOR)
        found = self._load({pk: m for pk, m in candidates.margins.items() if m >= least})
        for one in found:
            one.why = f"matches the prompt, at {one.margin:.1f} times the bar"
        return self._groups(found, candidates.query, MAX_GROUPS if is_first else 1)

    def for_file(self, candidates: Candidates, path: str) -> list[PrecedentGroup]:
        """Return the best group about a file. `path` is relative to the top of the checkout."""
        found = [
            one
            for one in self._load(candidates.margins)
            if path in one.episode.files or _mentions_file(one, path)
            if one.margin or _explains_a_file(one)
        ]
        found.sort(key=lambda one: (one.margin, one.order), reverse=True)
        for one in found:
            one.why = "is about this file" + (", and matches the prompt" if one.margin else "")
        return self._groups(found[:1], candidates.query, 1)

    def _groups(
        self, found: list[Precedent], query: EpisodeQuery, most: int
    ) -> list[PrecedentGroup]:
        groups: list[PrecedentGroup] = []
        for one in found:
            if len(groups) < most and self._is_new(one):
                related = [one, *filter(self._is_new, self._related(one))]
                self._taken.update(each.gist for each in related)
                related.sort(key=lambda each: each.order, reverse=True)
                groups.append(PrecedentGroup(related, query))
        return groups

    def _related(self, lead: Precedent) -> list[Precedent]:
        """Return the latest word on the same matter, or else the one that `lead` changed."""
        scores = self.index.best(self.index.query(lead.stems).narrowed(KEYWORDS), COMPARED + 1)
        # Reading an episode costs more than scoring it, so only those with a chance are read.
        least = SAME_IF_TIED * scores.pop(lead.episode.pk, 0)
        alike = {pk: 0.0 for pk, score in scores.items() if score >= least}
        others = self._load(alike, after=None if lead.changes_mind else lead)
        others = [one for one in others if one.gist != lead.gist]
        if not others:
            return []
        known = self.index.query({stem for one in [lead, *others] for stem in one.stems})
        later, earlier, tied = list[Precedent](), list[Precedent](), list[Precedent]()
        for one in others:
            one.why = "is on the same matter as another precedent"
            likeness = known.likeness(lead.stems, one.stems)
            if one.order > lead.order:
                if likeness >= (SAME_IF_CHANGED if one.changes_mind else SAME):
                    later.append(one)
                if likeness >= SAME_IF_TIED and _share_a_file(lead, one):
                    tied.append(one)
            elif lead.changes_mind and likeness >= SAME_IF_CHANGED:
                earlier.append(one)
        latest = sorted(later, key=lambda one: (one.changes_mind, one.order))[-1:]
        return latest or earlier[:1] or tied[:1]

    def _is_new(self, one: Precedent) -> bool:
        return one.gist not in self._taken and one.episode.pk not in self.sent

    def _load(self, margins: dict[int, float], after: Precedent | None = None) -> list[Precedent]:
        """Load these episodes in the order given, without the asking session's own."""
        episodes = {
            episode.pk: episode
            for episode in _episodes.among(margins)
            if episode.transcript.project_id == self.index.project_id
            if episode.transcript.session_id != self.session_id
            if after is None or (episode.at, episode.pk) > after.order
        }
        wanted = [pk for episode in episodes.values() for pk in episode.turns]
        turns = {turn.pk: turn for turn in _turns.among(wanted)}
        return [
            Precedent(episode, main_turns, margin)
            for pk, margin in margins.items()
            if (episode := episodes.get(pk))
            if (
                main_turns := self._without_retracted(
                    [turns[key] for key in episode.turns if key in turns]
                )
            )
        ]

    def _without_retracted(self, main_turns: list[Turn]) -> list[Turn]:
        return retractions.without(main_turns, self._ended)

    @cached_property
    def _ended(self) -> list[str]:
        return retractions.ended_quotes(self.index.owner_id, self.index.project_id)


def changes_mind(said: str) -> bool:
    return bool(_CHANGE_OF_MIND.search(said))


def has_subject(prompt: str) -> bool:
    """Return whether a prompt has enough to search by: two words, or one in a whole sentence."""
    return len(exchanges.subject_of(_head_and_tail(prompt))) > (len(prompt.split(maxsplit=4)) < 4)


def _head_and_tail(prompt: str) -> str:
    """Return the start and end of a long prompt, whose middle is mostly pasted."""
    if len(prompt) <= passages.HEAD_CHARS + passages.TAIL_CHARS:
        return prompt
    return f"{prompt[: passages.HEAD_CHARS]}\n{prompt[-passages.TAIL_CHARS :]}"


def _over_threshold(
    index: EpisodeIndex, query: EpisodeQuery, share: float, among: Sequence[int] = ()
) -> Candidates:
    # The best chance match gets better as there is more text.
    grown = min(query.volume / postings.ENOUGH_TEXT, 1)
    threshold = share * (MIN_THRESHOLD + (THRESHOLD - MIN_THRESHOLD) * grown)
    scores = index.best(query, CANDIDATES, among)
    return Candidates(
        query, {pk: score / threshold for pk, score in scores.items() if score >= threshold}
    )


def _explains_a_file(one: Precedent) -> bool:
    return len(one.episode.files) <= FEW_FILES and one.gives_reason


def _share_a_file(one: Precedent, other: Precedent) -> bool:
    files = one.episode.files, other.episode.files
    return max(map(len, files)) <= FEW_FILES and not set(files[0]).isdisjoint(files[1])


def _mentions_file(one: Precedent, path: str) -> bool:
    """Return whether it mentions this file, and not one of the same name in another folder."""
    name = re.escape(PurePosixPath(path).name)
    said = "\n".join(turn.text for turn in one.turns)
    mentions = re.findall(rf"(?<![\w./-])[\w./-]{{0,200}}{name}\b", said)
    return any(f"/{path}".endswith(f"/{m}") or m.endswith(f"/{path}") for m in mentions)


@Prepared
def _turns(count: int) -> QuerySet[Turn]:
    return Turn.objects.filter(pk__in=slots(count)).only("number", "voice", "text")


@Prepared
def _episodes(count: int) -> QuerySet[Episode]:
    shown = (f"transcript__{name}" for name in ("uid", "project", "agent", "session_id", "stamp"))
    episodes = Episode.objects.select_related("transcript").filter(pk__in=slots(count))
    return episodes.only("at", "branch", "turns", "files", *shown)
