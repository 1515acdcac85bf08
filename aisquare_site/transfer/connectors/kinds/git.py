"""The connector for the commit messages of a git repository."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from aisquare_site.transfer import provenance
from aisquare_site.transfer.connectors import base
from aisquare_site.transfer.connectors.base import ConnectorKind, FetchResult, Options, SourceFailed
from aisquare_site.transfer.importers.base import ImportItem
from aisquare_site.transfer.models import Connector
from memory.background import gitlog
from memory.core import git, intake, limits
from memory.core.errors import AisquareError
from memory.core.gitcommand import GitFailed
from memory.exchange.records import Record
from memory.projects.places import Place

FILES_NAMED = 20


def configure(place: Place, typed: str | None, options: Options) -> tuple[str, Options]:
    folder = base.folder_at(typed or str(place.top))
    if not (repository := git.find(Path(folder))):
        message = f"{folder} is not in a git repository. Name a folder that is."
        raise AisquareError("not_a_project", message, folder)
    if "branch" in options:
        _tips(repository.principal, options)
    return str(repository.principal), options


def fetch(connector: Connector) -> FetchResult:
    top = Path(connector.target)
    repository = git.find(top) if top.is_dir() else None
    if not repository or repository.principal != top:
        raise SourceFailed(f"There is no git repository at {top}. If its disk is away, mount it.")
    tips = _tips(top, connector.options)
    is_shallow = (repository.common_dir / "shallow").exists()
    state = {"stamp": provenance.key_of(tips, str(is_shallow))}
    if state == connector.state:
        return FetchResult(state)
    mark = secrets.token_hex(16)
    shape = f"--format={mark}%H%x00%an%x00%at%x00%ct%x00%B%x00"
    log = _git(
        top, "log", *gitlog.PLAIN_LOG, shape, f"-{limits.COMMITS}", "--stdin", "--", stdin=tips
    )
    commits = [_commit(top, chunk) for chunk in log.split(mark)[1:]]
    # Where a commit was copied to another branch, keep only the older of the two.
    items = list({commit.key: commit for commit in commits}.values())
    is_cut = is_shallow or len(commits) == limits.COMMITS
    oldest = min((item.record.created_at for item in commits), default="9")
    return FetchResult(
        state,
        items[::-1],
        present={item.key for item in items},
        spares=lambda entry: is_cut and entry.created_at.isoformat() <= oldest,
    )


def _tips(top: Path, options: Options) -> str:
    if branch := options.get("branch"):
        return _git(top, "rev-parse", "--verify", "--end-of-options", f"{branch}^{{commit}}")
    # With --revs-only, a HEAD that has no commit yet is left out.
    if not (tips := _git(top, "rev-parse", "--revs-only", "--branches", "HEAD")):
        raise SourceFailed(f"{top} has no commit yet. Make one.")
    return "".join(sorted(set(tips.splitlines(keepends=True))))


def _commit(top: Path, chunk: str) -> ImportItem:
    sha, author, written, committed, message, *files = chunk.split("\0")
    subject, _, body = message.strip().partition("\n")
    said = intake.excerpt(body, limits.OUTSIDE_CHARS)
    record = Record(
        f"{said}\n\nCommit {sha[:12]}".lstrip(),
        ["commit"],
        title=subject,
        files=[file.strip("\n") for file in files if file.strip()][:FILES_NAMED],
        author=author,
        created_at=_moment(committed),
    )
    # A rebase changes the hash, but none of these.
    item = base.item(f"{author}\0{written}\0{subject}", f"the history of {top}", record)
    # Keep commits local: a branch may be unpushed, and teammates have the pushed ones already.
    return replace(item, local=True)


def _moment(seconds: str) -> str:
    try:
        return datetime.fromtimestamp(int(seconds), UTC).isoformat()
    except (ValueError, OverflowError, OSError):
        return ""


def _git(top: Path, *words: str, stdin: str = "") -> str:
    try:
        return gitlog.run(top, *words, stdin=stdin)
    except GitFailed as problem:
        raise SourceFailed(problem.message) from None


KIND = ConnectorKind("git", ("branch",), configure, fetch)
