"""Reports what a login would upload and each pool's status, without asking the server."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Q

from memory.core import config, credentials, ids, text
from memory.models import OWNER_ID, Entry, Kind, Project
from memory.signals import ask
from memory.sync import links, records, signals
from memory.sync.client import replicas
from memory.sync.client.replicas import PoolClient
from memory.sync.models import ServerLink, Synced

MAX_LISTED = 50
PLURALS = {Kind.ACTIVITY: "activity entries", Kind.HISTORY: "histories", Kind.DIARY: "diaries"}


@dataclass(frozen=True)
class UploadSummary:
    """What putting a project online would send to the server."""

    url: str
    project: Project | None
    in_project: Counter[str]
    in_user_pool: Counter[str] | None
    on_bus: dict[str, int]

    def lines(self) -> list[str]:
        said = [f"This uploads to {self.url}:"]
        if self.project:
            more = [text.count(n, name.removesuffix("s")) for name, n in self.on_bus.items() if n]
            what = ", ".join([_describe_counts(self.in_project), *more])
            said.append(f"- from {self.project.name}, for everyone in that project: {what}")
        if self.in_user_pool is not None:
            what = _describe_counts(self.in_user_pool)
            said.append(f"- from your user pool, for your other machines only: {what}")
        kept = ["local entries", "prompts", "transcripts", "other projects"]
        kept += [PLURALS[kind] for kind, key in records.BY_SETTING.items() if not config.get(key)]
        return [*said, f"What you save there later follows. These stay here: {', '.join(kept)}."]

    def as_json(self) -> dict[str, Any]:
        return {
            "project": dict(self.in_project),
            "user_pool": dict(self.in_user_pool or {}),
            "bus": self.on_bus,
        }


def upload(url: str, project: Project | None, *, with_user_pool: bool) -> UploadSummary:
    in_project = _count_by_kind(project.pk) if project else Counter()
    with_user_pool &= bool(config.get("sync.user_pool"))
    on_bus = dict(ask(signals.uploads_requested, project_id=project.pk)) if project else {}
    return UploadSummary(
        url, project, in_project, _count_by_kind(None) if with_user_pool else None, on_bus
    )


@dataclass(frozen=True)
class StatusItem:
    """One waiting, refused or conflicting change, as `sync status` lists it."""

    uid: str
    said: str
    reason: str = ""

    def __str__(self) -> str:
        return f"{ids.short(self.uid)}  {self.said}"

    def as_json(self) -> dict[str, str | None]:
        return {"id": self.uid, "text": self.said, "reason": self.reason or None}


class PoolStatus:
    """The waiting, refused and conflicting changes of one pool."""

    def __init__(self, client: PoolClient) -> None:
        self.client, self.replica = client, client.replica
        departed = client.departed()
        self._departing = [row for row in departed if row.refused != replicas.how_gone(row)]
        held = [row.pk for row in departed if row not in self._departing]
        failed = Q(refused="", wanted=True, reason__gt="")
        self._refused = client.rows.filter(Q(refused=F("entry__stamp")) | Q(pk__in=held) | failed)
        self._clashed = client.pool.entries().filter(clashed=True)
        notes = _unsent_notes(client.link) if client.link else []
        self._waiting_notes = [note for note in notes if not note.reason]
        self._refused_notes = [note for note in notes if note.reason]
        self.counts = {
            "waiting": client.waiting().count() + len(self._departing) + len(self._waiting_notes),
            "refused": self._refused.count() + len(self._refused_notes),
            "conflicts": self._clashed.count(),
        }

    def items(self) -> dict[str, list[StatusItem]]:
        if not any(self.counts.values()):
            return {state: [] for state in self.counts}
        waiting = self.client.waiting().order_by("-updated_at")[:MAX_LISTED]
        refused = self._refused.select_related("entry").order_by("-pk")[:MAX_LISTED]
        unsent = [*self._waiting_notes, *map(_of_row, self._departing), *map(_of_entry, waiting)]
        return {
            "waiting": unsent[:MAX_LISTED],
            "refused": [*self._refused_notes, *map(_of_row, refused)][:MAX_LISTED],
            "conflicts": [_of_entry(entry) for entry in self._clashed.order_by("-pk")[:MAX_LISTED]],
        }

    def __str__(self) -> str:
        waiting, refused, conflicts = self.counts.values()
        said = [f"{waiting:,} waiting"] if waiting else []
        if refused:
            said.append(f"{refused:,} refused")
        if conflicts:
            said.append(f"{conflicts:,} in conflict")
        at = self.replica.synced_at
        when = f"synced {text.ago(at)}" if at else "never synced"
        return ", ".join([when, *(said or ["nothing waiting"])])

    def as_json(self) -> dict[str, Any]:
        link = self.client.link
        return {
            "name": self.client.name,
            "project_id": link.project_id if link else None,
            "server_project_id": link.server_project if link else None,
            "synced_at": text.timestamp(self.replica.synced_at),
            "problem": self.replica.problem or None,
            **self.counts,
            "entries": self.items(),
        }


def statuses(login: credentials.Login) -> list[PoolStatus]:
    return [PoolStatus(client) for client in replicas.pool_clients(login)]


def totals(found: list[PoolStatus]) -> dict[str, int]:
    names = ("waiting", "refused", "conflicts")
    return {name: sum(status.counts[name] for status in found) for name in names}


def of_project(project: Project) -> tuple[dict[str, Any] | None, str]:
    """Return the data and the line that `status` shows. Both are empty if not logged in."""
    link = links.online(project.pk)
    if (login := link.login() if link else credentials.load()) is None:
        return None, ""
    data = {"url": login.url, "user": login.user, "online": link is not None}
    said = "this project is offline: see `aisquare project connect`"
    for client in replicas.pool_clients(login):
        if client.pool.project_id == project.pk:
            status = PoolStatus(client)
            data |= status.counts
            said = f"{status}; the last try failed" if client.replica.problem else str(status)
    return data, f"{login.user} at {login.url}, {said}"


def _count_by_kind(project_id: str | None) -> Counter[str]:
    entries = (
        records.SyncPool(project_id, OWNER_ID, "").entries().filter(records.may_start_syncing())
    )
    return Counter(dict(entries.order_by().values_list("kind").annotate(Count("pk"))))


def _describe_counts(kinds: Counter[str]) -> str:
    said = [text.count(n, kind, PLURALS.get(Kind(kind), "")) for kind, n in kinds.most_common()]
    total = text.count(kinds.total(), "entry", "entries")
    return f"{total} ({', '.join(said)})" if said else total


def _of_entry(entry: Entry, reason: str = "") -> StatusItem:
    said = text.shorten(text.one_line((entry.heading or entry.text)[:400]), 100)
    return StatusItem(entry.uid, f"({entry.status}) {said}".removeprefix("(active) "), reason)


def _unsent_notes(link: ServerLink) -> list[StatusItem]:
    return [
        StatusItem(uid, f"(to the team) {text.shorten(text.one_line(said[:400]), 100)}", reason)
        for uid, said, reason in ask(signals.unsent_requested, link=link)
    ]


def _of_row(row: Synced) -> StatusItem:
    if row.entry:
        return _of_entry(row.entry, row.reason)
    is_missing = row.state == replicas.MISSING
    said = "(on the server, not saved here)" if is_missing else f"({replicas.how_gone(row)} here)"
    return StatusItem(row.uid, said, row.reason)
