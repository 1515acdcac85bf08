"""Stores a project's commit messages, each as a transcript of one turn."""

import hashlib
import re
import secrets
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from memory.background import gitlog
from memory.core import limits, text
from memory.core.iterables import batches
from memory.models.projects import storable
from memory.projects import sent_texts
from memory.search import terms
from memory.store.transactions import writing
from memory.transcripts.index import fulltext
from memory.transcripts.models import GIT, TRUNKS, Episode, Scan, Transcript, Turn, TurnKind
from memory.transcripts.retrieval import exchanges
from memory.transcripts.storage import episodes, tenures, turn_store, turntext
from memory.transcripts.storage.withheld import TurnFilter

MAX_COMMITS = 5_000
# The branches whose own commits are marked as theirs: those that changed last.
MAX_BRANCHES = 10
# A shorter message, such as "Fix a typo", decides nothing, unless it gives an order.
MIN_WORDS = 6
BATCH = 100

_ORDER = re.compile(r"\b(?:never|always|must|do not|don't|because|revert)\b", re.IGNORECASE)
_UNSPACED = re.compile(f"[{terms.UNSPACED}]")
_TRAILER = re.compile(r"^(?:[\w-]{1,40}-(?:by|Id)|\W{0,4}Generated with)\b.*", re.I | re.MULTILINE)


@dataclass
class CommitMessage:
    """A commit as `git log` gave it."""

    sha: str
    at: datetime
    message: str
    files: list[str]
    top: Path
    # Empty once it is on a trunk.
    branch: str = ""


def read(scan: Scan, tops: list[Path]) -> str:
    """Make the stored commits follow the branches of these checkouts. Return the new git stamp."""
    tips = {top: _tips(top) for top in tops}
    stamp = hashlib.sha256(repr(tips).encode(errors="replace")).hexdigest()
    if stamp == scan.git_stamp or not tips:
        return stamp
    found: dict[str, CommitMessage] = {}
    for top in tops:
        tenure = tenures.of_commits(scan.project_id, top)
        found |= {_key(scan, one): one for one in _log(top, tips[top]) if tenure.covers(one.at)}
    stored = Transcript.objects.filter(owner=scan.owner_id, project=scan.project_id, agent=GIT)
    known = {one.session_id: one for one in stored}
    oldest = min((one.at for one in found.values()), default=None)
    gone = []
    for key, one in known.items():
        if one.purged:
            continue
        if (now := found.get(key)) and (one.stamp, one.branch) != (now.sha, now.branch):
            with writing():
                stored.filter(pk=one.pk).update(stamp=now.sha, branch=now.branch)
                one.episodes.update(branch=now.branch)
        elif now is None and oldest and one.ended_at >= oldest:
            # It was amended or dropped. An older one may only be past the end of the log.
            gone.append(one)
    for some in batches(gone, BATCH):
        with writing():
            sent_texts.erase_quoting(sessions=[one.session_id for one in some])
            for one in some:
                turn_store.erase(one.turns.all())
                one.delete()
    # Among commits of one second, only the log's order tells which is the later.
    newest_first = sorted(found.items(), key=lambda pair: pair[1].at, reverse=True)
    worth_storing = (
        (key, one)
        for key, one in reversed(newest_first)
        if key not in known and (one.branch or _may_decide(one.message))
    )
    for batch in batches(worth_storing, BATCH):
        _store(scan, dict(batch))
    return stamp


def _may_decide(message: str) -> bool:
    """Return whether a message is long enough, or firm enough, to record a decision.

    In a script without spaces, two characters count as a word.
    """
    words = len(message.split()) + len(_UNSPACED.findall(message[:200])) // 2
    return words >= MIN_WORDS or bool(_ORDER.search(message))


def _store(scan: Scan, commits: dict[str, CommitMessage]) -> None:
    turn_filter, rows = TurnFilter(scan.project_id, []), []
    for key, commit in commits.items():
        said = turntext.kept(TurnKind.COMMIT, commit.message)
        turn = Turn(number=0, voice=TurnKind.COMMIT, at=commit.at, text=said)
        if said and turn_filter.admits(turn):
            rows.append((commit, turn, _transcript(scan, key, commit)))
    with writing():
        Transcript.objects.bulk_create(transcript for _, _, transcript in rows)
        for _, turn, transcript in rows:
            turn.transcript = transcript
        fulltext.backend().index(Turn.objects.bulk_create(turn for _, turn, _ in rows))
        drafts = []
        for commit, turn, transcript in rows:
            episode = Episode(transcript=transcript, at=commit.at, turns=[turn.pk])
            episode.files, episode.branch = commit.files, commit.branch
            drafts.append((episode, episodes.counts_of(episode, list(exchanges.split([turn])))))
        episodes.save(scan.owner_id, scan.project_id, drafts)


def _transcript(scan: Scan, key: str, commit: CommitMessage) -> Transcript:
    return Transcript(
        owner_id=scan.owner_id,
        project_id=scan.project_id,
        indexed_for=scan.project_id,
        agent=GIT,
        session_id=key,
        path=storable(commit.top),
        branch=commit.branch,
        stamp=commit.sha,
        started_at=commit.at,
        ended_at=commit.at,
        size=1,
    ).with_new_id()


def _key(scan: Scan, commit: CommitMessage) -> str:
    """Return an id made from the date and message, which a rebase or cherry-pick keeps."""
    seed = f"{scan.project_id} {commit.at} {commit.message}"
    return f"commit-{hashlib.sha256(seed.encode()).hexdigest()[:24]}"


def _tips(top: Path) -> dict[str, str]:
    """Return each branch's commit, the latest changed first, and that of HEAD."""
    listing = ("for-each-ref", "--sort=-committerdate", "--format=%(refname) %(objectname)")
    remote_trunks = (f"refs/remotes/*/{name}" for name in TRUNKS)
    lines = gitlog.run(top, *listing, "refs/heads", *remote_trunks).splitlines()
    tips = {name: sha for name, _, sha in (line.rpartition(" ") for line in lines)}
    # With --revs-only, a HEAD that has no commit yet is left out.
    head = gitlog.run(top, "rev-parse", "--revs-only", "HEAD").strip()
    return tips | {"HEAD": head} if head else tips


def _log(top: Path, tips: dict[str, str]) -> Iterator[CommitMessage]:
    if not tips:
        return
    mark, branches = secrets.token_hex(16), _branches(top, tips)
    options = (*gitlog.PLAIN_LOG, f"--format={mark}%H%x00%at%x00%B%x00", f"-{MAX_COMMITS}")
    log = gitlog.run(top, "log", *options, "--stdin", "--", stdin="\n".join(tips.values()))
    for chunk in log.split(mark)[1:]:
        sha, seconds, message, *files = chunk.split("\0", limits.FILES + 3)[: limits.FILES + 3]
        message = _TRAILER.sub("", text.clean(message[: turntext.SCANNED_CHARS])).strip()
        named = [text.one_line(file) for file in files if file.strip()]
        yield CommitMessage(sha, _moment(seconds), message, named, top, branches.get(sha, ""))


def _branches(top: Path, tips: dict[str, str]) -> dict[str, str]:
    """Name the branch of each commit that no trunk has yet."""
    names = {ref.removeprefix("refs/heads/"): sha for ref, sha in tips.items() if ref != "HEAD"}
    trunks = [name for name in names if name.rpartition("/")[2] in TRUNKS]
    not_merged, found = [f"^{names[name]}" for name in trunks], dict[str, str]()
    for name in [name for name in names if trunks and name not in trunks][:MAX_BRANCHES]:
        revisions = "\n".join([names[name], *not_merged])
        listed = gitlog.run(top, "rev-list", f"-{MAX_COMMITS}", "--stdin", stdin=revisions)
        for sha in listed.split():
            found.setdefault(sha, text.one_line(name)[:255])
    return found


def _moment(seconds: str) -> datetime:
    """Parse a commit's timestamp, which may be anything. An invalid one counts as very old."""
    is_date = seconds.isdecimal() and len(seconds) <= 10
    return datetime.fromtimestamp(int(seconds) if is_date else 0, UTC)
