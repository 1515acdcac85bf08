"""Finds the pools that a login syncs, and what each still has to send."""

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
# The fields that `save` writes. `entry` is left out, because a purge may have cleared it since the
# row was read.
STATE_FIELDS = (
    *("state", "stamp", "base", "revision", "digest", "fingerprint"),
    *("unanswered", "wanted", "again", "refused", "reason"),
)

Reply = TypeVar("Reply", bound=protocol.Message)


@dataclass
class PoolClient:
    """A local pool, with its sync state and the calls to the same pool on the server."""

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
        """Save these fields of the replica, if they have changed."""
        if changed := [name for name in fields if getattr(self.replica, name) != fields[name]]:
            vars(self.replica).update(fields)
            with writing():
                Replica.objects.filter(pk=self.replica.pk).update(**{n: fields[n] for n in changed})

    def rows_of(self, uids: Sequence[str]) -> dict[str, Synced]:
        """Return the `Synced` row of each id, with an unsaved row for an id that has none."""
        found = {row.uid: row for row in self.rows.filter(uid__in=uids)}
        key = self.replica.pk
        return {u: found.get(u) or Synced(replica_id=key, uid=u) for u in uids}

    def unsent(self) -> EntryQuerySet:
        """Return the entries that differ from the server's version, including refused ones."""
        own = self.rows.filter(entry=OuterRef("pk"))
        entries = self.pool.entries().filter(
            ~Exists(own.filter(stamp=OuterRef("stamp"), again=False)),
            records.may_start_syncing() | Exists(own.filter(EVER_SENT)),
        )
        return entries if self.link else without_others_pools(entries, self.login)

    def waiting(self) -> EntryQuerySet:
        """Return the unsent entries that have not been refused."""
        refusal = self.rows.filter(entry=OuterRef("pk"), refused=OuterRef("stamp"))
        return self.unsent().filter(~Exists(refusal))

    def departed(self) -> list[Synced]:
        """Return the rows of entries whose removal the server has not accepted yet."""
        has_left = Q(entry=None) | ~Q(entry__in=self.pool.entries().values("pk"))
        forgotten = Q(state__in=(PURGED, LEFT), again=True)
        return list(self.rows.filter(Q(has_left, state=HELD) | forgotten))

    def departing(self) -> list[Synced]:
        """Return the departed rows that have not been refused."""
        return [row for row in self.departed() if row.refused != how_gone(row)]

    def has_waiting(self) -> bool:
        return self.waiting().exists() or bool(self.departing())


def how_gone(row: Synced) -> str:
    return "withdrawn" if row.entry_id or row.state == LEFT else "purged"


def without_others_pools(entries: EntryQuerySet, login: Login) -> EntryQuerySet:
    """Exclude the entries that this home syncs with another user's pool on that server."""
    others = Replica.objects.filter(url=login.url, scope__startswith="user:").exclude(
        user=login.user
    )
    return entries.filter(~Exists(Synced.objects.filter(entry=OuterRef("pk"), replica__in=others)))


def parse_response(reply: type[Reply], data: Any) -> Reply:
    """Validate a reply from the server as this type of message."""
    try:
        return reply.model_validate(data)
    except ValidationError:
        message = "The server's reply is not understood. Upgrade aisquare on both machines."
        raise AisquareError("bad_reply", message) from None


def save(rows: Sequence[Synced], *more: str) -> None:
    """Save the rows' sync state, and the fields in `more`. Call inside a write."""
    names = [*STATE_FIELDS, *more]
    stored = [row for row in rows if row.pk]
    bulk.create([row for row in rows if not row.pk])
    bulk.update(Synced, names, map(attrgetter(*names, "pk"), stored))


def syncs_user_pool(login: Login) -> bool:
    return login.opens_private and bool(config.get("sync.user_pool"))


def pool_clients(login: Login, progress: Progress = unwatched) -> list[PoolClient]:
    """Return a client for each online project, and for the user pool if it is synced."""
    found = []
    # The user pool has no link.
    for link in [*links.of_login(login), *([None] if syncs_user_pool(login) else [])]:
        pool = records.SyncPool(link.project_id if link else None, OWNER_ID, login.user)
        found.append(PoolClient(login, link, pool, _replica(login, pool), progress))
    return found


def _replica(login: Login, pool: records.SyncPool) -> Replica:
    """Get or create the pool's replica.

    A project keeps its replica under a new login. If the server is a different one, it says so at
    the first request.
    """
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
