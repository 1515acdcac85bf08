"""Giving up a change that the server refused."""

from bus.remote.client import outbox
from memory.access.actors import Actor
from memory.core import ids, text
from memory.core.credentials import Login
from memory.core.errors import AisquareError
from memory.entries import creation, edits
from memory.projects import places
from memory.store.transactions import writing
from memory.sync import links
from memory.sync.client import departures, replicas


def discard(actor: Actor, login: Login, ref: str) -> tuple[str, bool]:
    """Gives the id, and whether the entry became local because the server never had it."""
    actor.require_person("discard a change")
    ref = text.one_line(ref)[:100].lower()
    with writing():
        if uid := _keep_note(actor, login, ref):
            return uid, True
        found = [
            (channel, row)
            for channel in replicas.pool_clients(login)
            for row in channel.rows.exclude(refused="").filter(uid__contains=ref)[:2]
        ]
        if len(found) != 1:
            how_many = "more than one" if found else "no"
            message = f"{ref!r} fits {how_many} refused change. See `aisquare sync status`."
            raise AisquareError("ambiguous_id" if found else "not_found", message, ref)
        [(channel, row)] = found
        if row.entry and not (row.base or row.unanswered):
            edits.edit(actor, row.entry, edits.EntryChanges(local=True))
            row.delete()
            return row.uid, True
        departures.revert_to_server(channel, row.uid)
    return row.uid, False


def _keep_note(actor: Actor, login: Login, ref: str) -> str:
    """A note for the team that was refused becomes a local entry. Gives that entry's id."""
    for link in links.of_login(login):
        for row in outbox.notes(link.project_id):
            if outbox.REFUSED in row.call and ref in (row.call["id"], ids.short(row.call["id"])):
                row.delete()
                draft = creation.EntryDraft(row.call["deed"]["text"], pool="project", local=True)
                return creation.remember(actor, places.place_of(link.project), draft).entry.uid
    return ""
