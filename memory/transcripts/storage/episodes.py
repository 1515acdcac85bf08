"""Splits a transcript into episodes, and keeps them in the index."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from memory.core import limits
from memory.store.transactions import writing
from memory.transcripts import scans
from memory.transcripts.index import postings
from memory.transcripts.models import Episode, Transcript, TurnKind
from memory.transcripts.retrieval import exchanges
from memory.transcripts.retrieval.exchanges import PromptExchange

# The exchanges in an episode. A shorter remainder, which often sums up, joins the episode before.
EXCHANGES_PER_EPISODE, MIN_REMAINDER = 10, 5
BATCH = 100
# Of a session that has more, the latest are indexed.
MAX_EPISODES = 100
INDEXED_CHARS = 2_500
# How many times a word counts in the user's own words, and in the name of the branch.
USER_WEIGHT, BRANCH_WEIGHT = 1.5, 3
# Its conversations belong to no codebase.
NOT_INDEXED = ("chatgpt",)

Draft = tuple[Episode, dict[str, float]]


def index(transcript: Transcript) -> None:
    """Update a transcript's episodes to match its turns, leaving unchanged ones alone."""
    turns = transcript.turns.order_by("number").iterator(chunk_size=200)
    groups = deque(_grouped(exchanges.split(turns)), maxlen=MAX_EPISODES)
    wanted = [(episode_of(transcript, group), group) for group in groups]
    if transcript.agent in NOT_INDEXED:
        wanted = []
    # A commit's files are in no turn, so its episode is the only record of them.
    for stored in transcript.episodes.all() if transcript.is_commit else ():
        for episode, _ in wanted:
            episode.files, episode.branch = stored.files, stored.branch
    is_moved = transcript.indexed_for != transcript.project_id
    known = {} if is_moved else {_identity(one): one.pk for one in transcript.episodes.all()}
    kept = [known[key] for episode, _ in wanted if (key := _identity(episode)) in known]
    drafts = [(e, counts_of(e, group)) for e, group in wanted if _identity(e) not in known]
    with writing():
        transcript.episodes.exclude(pk__in=kept).delete()
        # A purge may have come between the reading and now.
        pks = {pk for episode, _ in drafts for pk in episode.turns}
        if transcript.turns.filter(pk__in=pks).count() == len(pks):
            save(transcript.owner_id, transcript.project_id, drafts)
            transcript.indexed_for = transcript.project_id
        else:
            transcript.indexed_for = ""
        transcript.save(update_fields=["indexed_for"])


def save(owner_id: int, project_id: str, drafts: list[Draft]) -> None:
    """Insert episodes and their postings. Call inside a write."""
    if drafts:
        Episode.objects.bulk_create(episode for episode, _ in drafts)
        postings.EpisodeIndex(owner_id, project_id).add(drafts)


def catch_up() -> int:
    """Index one batch of the transcripts that the index lacks. This is a job."""
    waiting = list(scans.unindexed().order_by("-ended_at")[:BATCH])
    for transcript in waiting:
        index(transcript)
    return len(waiting)


def episode_of(transcript: Transcript, group: list[PromptExchange]) -> Episode:
    files = dict.fromkeys(file for exchange in group for file in exchange.files)
    return Episode(
        transcript=transcript,
        at=group[-1].last.at or transcript.ended_at,
        branch=group[-1].branch,
        turns=[turn.pk for exchange in group for turn in exchange.story],
        files=list(files)[: limits.FILES],
    )


def counts_of(episode: Episode, group: list[PromptExchange]) -> dict[str, float]:
    """Return how often the episode has each term."""
    counts = defaultdict[str, float](float)
    for turn in (turn for exchange in group for turn in exchange.story):
        for term in postings.terms_of(turn.text[:INDEXED_CHARS]):
            counts[term] += USER_WEIGHT if turn.voice == TurnKind.USER else 1
    for file in episode.files:
        name = PurePosixPath(file).name
        for term in {postings.file_term(file), name.lower(), *postings.stems_of(name)}:
            counts[term] += 1
    for term in postings.stems_of(episode.branch.rpartition("/")[2]):
        counts[term] += BRANCH_WEIGHT
    return counts


def _grouped(found: Iterable[PromptExchange]) -> Iterator[list[PromptExchange]]:
    group: list[PromptExchange] = []
    for exchange in found:
        if group and exchange.branch != group[-1].branch:
            yield group
            group = []
        elif len(group) == EXCHANGES_PER_EPISODE + MIN_REMAINDER - 1:
            yield group[:EXCHANGES_PER_EPISODE]
            group = group[EXCHANGES_PER_EPISODE:]
        # Only the story is needed from here on, and a long session's commands are many.
        exchange.steps = exchange.steps_of(TurnKind.PLAN, TurnKind.COMMIT)
        group.append(exchange)
    if group:
        yield group


def _identity(episode: Episode) -> str:
    """Return a key that changes with the episode. A changed turn always has a new primary key."""
    return repr((episode.turns, episode.files, episode.at, episode.branch))
