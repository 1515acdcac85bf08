"""What members' machines send. These routes have no example in the API's description."""

from memory.core import ids, stamps


def aimed_at(things):
    """By path: bodies that try to read, overwrite and erase these things."""
    pool, machine = {"project": things.project}, {"machine": "ab"}
    now = stamps.now()
    record = {"text": "Overwritten", "user": "owner", "stamp": now}
    record |= dict.fromkeys(("created_at", "updated_at"), stamps.moment(now))
    changes = [{"record": record | {"id": uid}, "age": 0} for uid in (things.entry, ids.new("ctx"))]
    call = {
        "id": ids.new("call"),
        "lease_s": 60,
        "actor": {"kind": "person", "surface": "cli"},
        "deed": {"name": "add", "plan": {"title": "Planted", "needs": [things.task]}},
    }
    return {
        "sync/projects": pool | {"name": "clone"},
        "sync/feed": pool,
        "sync/fetch": pool | {"ids": [things.entry, things.page]},
        "sync/parts": pool | {"id": things.entry, "number": 0, "data": "x"},
        "sync/push": pool
        | {"changes": changes, "departures": [{"id": things.page, "how": "purged"}]},
        "relay/{id}/exchange": machine | {"cursor": {}},
        "relay/{id}/call": machine | {"cursor": {}, "call": call},
        "relay/{id}/carry": machine | {"is_on": True},
    }
