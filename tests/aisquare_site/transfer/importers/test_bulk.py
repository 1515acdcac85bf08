from aisquare_site.transfer import provenance
from aisquare_site.transfer.models import Provenance
from memory.access.actors import Actor
from memory.models import Entry
from memory.store import bulk
from memory.store.transactions import writing


def test_objects_made_in_bulk_are_stored_whole_under_their_own_keys(store):
    def made(text):
        values = {"text": text, "fingerprint": text, "tags": [text]}
        return Entry(owner_id=Actor().user_id, **values).with_new_id()

    gone, *entries = map(made, ["gone", "é", "b", "c"])
    with writing():
        bulk.create([gone])
        gone.delete()
        bulk.create(entries)
    names = [field.attname for field in Entry._meta.concrete_fields]
    assert list(Entry.objects.order_by("pk").values_list(*names)) == [
        tuple(getattr(entry, name) for name in names) for entry in entries
    ]


def test_the_last_provenance_for_a_key_is_the_one_stored(store):
    def row(key, uid):
        return Provenance(key=key, source="test", path="notes.md", uid=uid)

    with writing():
        provenance.save([row("a", "first")])
        provenance.save([row("a", "second"), row("b", "other"), row("a", "third")])
    assert dict(Provenance.objects.values_list("key", "uid")) == {"a": "third", "b": "other"}
