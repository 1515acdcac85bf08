"""Discards a change that the server refused."""

from memory.access.actors import Actor
from memory.core import text
from memory.core.credentials import Login
from memory.core.errors import AisquareError
from memory.entries import edits
from memory.signals import ask
from memory.store.transactions import writing
from memory.sync import links, signals
from memory.sync.client import departures, replicas


def discard(actor: Actor, login: Login, ref: str) -> tuple[str, bool]:
    """Discard the refused change that `ref` names.

    Return the entry's id, and whether it became a local entry because the server never had it.
    """
    actor.require_person("discard a change")
    ref = text.one_line(ref)[:100].lower()
    with writing():
        for link in links.of_login(login):
            if kept := ask(signals.discard_requested, actor=actor, link=link, ref=ref):
                return kept[0], True
        found = [
            (client, row)
            for client in replicas.pool_clients(login)
            for row in client.rows.exclude(refused="").filter(uid__contains=ref)[:2]
        ]
        if len(found) != 1:
            how_many = "more than one" if found else "no"
            message = f"{ref!r} fits {how_many} refused change. See `aisquare sync status`."
            raise AisquareError("ambiguous_id" if found else "not_found", message, ref)
        [(client, row)] = found
        if row.entry and not (row.base or row.unanswered):
            edits.edit(actor, row.entry, edits.EntryChanges(local=True))
            row.delete()
            return row.uid, True
        departures.revert_to_server(client, row.uid)
    return row.uid, False
