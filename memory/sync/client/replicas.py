"""The pools that a login syncs, and what each has yet to send."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any, TypeVar

from django.db.models import Exists, OuterRef, Q, QuerySet
from pydantic import ValidationError

from memory.access.actors import Actor
from memory.core import config, transport
from memory.core.credentials import Login
from memory.core.errors import AisquareError
from memory.core.progress import Progress, unwatched
from memory.models import OWNER_ID
from memory.models.entries import EntryQuerySet
from memory.store import bulk
from memory.store.transactions import writing
from memory.sync import links, protocol, records
from memory.sync.models import Replica, ServerLink, Synced

ACTOR = Actor(surface="sync")
USER_POOL = "user pool"
TIMEOUT_S = 90
HELD, MISSING, PURGED = Synced.State.HELD, Synced.State.MISSING, Synced.State.PURGED
LEFT = Synced.State.LEFT
EVER_SENT = Q(base__gt="") | Q(unanswered__gt="") | Q(wanted=True)
# Not `entry`, which a purge may have emptied since the row was read.
AGREED = (
    *("state", "stamp", "base", "revision", "digest", "fingerprint"),
    *("unanswered", "wanted", "again", "refused", "reason"),
)

Reply = TypeVar("Reply", bound=protocol.Message)


@dataclass
class PoolClient:
    """One pool here, and the way to its counterpart."""

    login: Login
    link: ServerLink | None
    pool: records.SyncPool
    replica: Replica
    progress: Progress = unwatched
    tally: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.link.project.name if self.link else USER_POOL

    @property
    def rows(self) -> QuerySet[Synced]:
        return Synced.objects.filter(replica=self.replica)

    def call(self, route: str, **body: Any) -> Any:
        where = {"project": self.link and self.link.server_project, "edition": self.replica.edition}
        return transport.call(self.login, "POST", f"sync/{route}", where | body, TIMEOUT_S)

    def ask(self, route: str, reply: type[Reply], **body: Any) -> Reply:
        return parse_response(reply, self.call(route, **body))

    def keep(self, **fields: Any) -> None:
        """Save what is new about the replica."""
        if changed := [name for name in fields if getattr(self.replica, name) != fields[name]]:
            vars(self.replica).update(fields)
            with writing():
                Replica.objects.filter(pk=self.replica.pk).update(**{n: fields[n] for n in changed})

    def rows_of(self, uids: Sequence[str]) -> dict[str, Synced]:
        """With an unsaved row for each id that has none."""
        found = {row.uid: row for row in self.rows.filter(uid__in=uids)}
        key = self.replica.pk
        return {u: found.get(u) or Synced(replica_id=key, uid=u) for u in uids}

    def unsent(self) -> EntryQuerySet:
        """The entries that differ from what the server agreed to, refused ones included."""
        own = self.rows.filter(entry=OuterRef("pk"))
        entries = self.pool.entries().filter(
            ~Exists(own.filter(stamp=OuterRef("stamp"), again=False)),
            records.may_start_syncing() | Exists(own.filter(EVER_SENT)),
        )
        return entries if self.link else without_others_pools(entries, self.login)

    def waiting(self) -> EntryQuerySet:
        refusal = self.rows.filter(entry=OuterRef("pk"), refused=OuterRef("stamp"))
        return self.unsent().filter(~Exists(refusal))

    def departed(self) -> list[Synced]:
        """The rows of entries that the server must be told are gone, refused ones included."""
        has_left = Q(entry=None) | ~Q(entry__in=self.pool.entries().values("pk"))
        forgotten = Q(state__in=(PURGED, LEFT), again=True)
        return list(self.rows.filter(Q(has_left, state=HELD) | forgotten))

    def departing(self) -> list[Synced]:
        return [row for row in self.departed() if row.refused != how_gone(row)]

    def has_waiting(self) -> bool:
        return self.waiting().exists() or bool(self.departing())


def how_gone(row: Synced) -> str:
    return "withdrawn" if row.entry_id or row.state == LEFT else "purged"


def without_others_pools(entries: EntryQuerySet, login: Login) -> EntryQuerySet:
    """What this home shares with one user's pool must not reach another's on that server."""
    others = Replica.objects.filter(url=login.url, scope__startswith="user:").exclude(
        user=login.user
    )
    return entries.filter(~Exists(Synced.objects.filter(entry=OuterRef("pk"), replica__in=others)))


def parse_response(reply: type[Reply], said: Any) -> Reply:
    try:
        return reply.model_validate(said)
    except ValidationError:
        message = "The server's reply is not understood. Upgrade aisquare on both machines."
        raise AisquareError("bad_reply", message) from None


def save(rows: Sequence[Synced], *more: str) -> None:
    """Call inside a write. `more` are fields to save besides what was agreed."""
    names = [*AGREED, *more]
    stored = [row for row in rows if row.pk]
    bulk.create([row for row in rows if not row.pk])
    bulk.update(Synced, names, map(attrgetter(*names, "pk"), stored))


def syncs_user_pool(login: Login) -> bool:
    return login.opens_private and bool(config.get("sync.user_pool"))


def pool_clients(login: Login, progress: Progress = unwatched) -> list[PoolClient]:
    found = []
    for link in [*links.of_login(login), *[None] * syncs_user_pool(login)]:
        pool = records.SyncPool(link.project_id if link else None, OWNER_ID, login.user)
        found.append(PoolClient(login, link, pool, _replica(login, pool), progress))
    return found


def _replica(login: Login, pool: records.SyncPool) -> Replica:
    """A project's is kept under a new login. If the server is another one, it will say so."""
    key: dict[str, Any] = {"profile": login.profile, "scope": pool.scope}
    key |= {} if pool.project_id else {"user": login.user}
    replica = Replica.objects.filter(**key).first()
    if replica and (replica.url, replica.user) == (login.url, login.user):
        return replica
    with writing():
        fields = {"url": login.url, "user": login.user, "cursor": 0, "problem": {}}
        replica = Replica.objects.update_or_create(fields, **key)[0]
        # Who counts as a teammate may have changed, so everything is fetched again.
        replica.rows.update(revision=0, refused="", reason="")
    return replica
