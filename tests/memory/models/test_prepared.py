from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.db.models.functions import Length
from django.utils import timezone

from memory.access.actors import Actor
from memory.entries import creation
from memory.models import Entry
from memory.models.prepared import Prepared, Slot, slots


@Prepared
def older_than(kind):
    entries = Entry.objects.select_related("project").filter(kind=kind)
    return entries.filter(created_at__lte=Slot("moment")).exclude(text=Slot("unwanted"))


def test_it_gives_what_the_orm_would_in_every_thread(place):
    first, second = (
        creation.remember(Actor(), place, creation.EntryDraft(text, tags=["t"])).entry
        for text in "ab"
    )
    [found] = older_than("note", moment=first.created_at, unwanted="")
    assert (found, found.tags, found.created_at) == (first, ["t"], first.created_at)
    assert found.project.name == "shop"
    assert older_than.first("rule", moment=timezone.now(), unwanted="") is None

    def ask(unwanted):
        try:
            return older_than("note", moment=timezone.now(), unwanted=unwanted)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, "ab" * 20)) == [[second], [first]] * 20


@Prepared
def by_text(count):
    return Entry.objects.filter(text__in=slots(count)).annotate(size=Length("text")).order_by("pk")


def test_among_takes_any_number_of_keys(place):
    texts = ["a" * size for size in range(1, 10)]
    for text in texts:
        creation.remember(Actor(), place, creation.EntryDraft(text))
    for count in range(10):
        found = by_text.among(set(texts[:count]))
        assert [(one.text, one.size) for one in found] == [(t, len(t)) for t in texts[:count]]
