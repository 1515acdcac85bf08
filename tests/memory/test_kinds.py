"""An app reaches the save path through the kind registry and the signals alone."""

from contextlib import contextmanager

import pytest

from memory import kinds, signals
from memory.access.actors import Actor
from memory.core.errors import AisquareError
from memory.entries import creation, edits, purges
from memory.models import Entry, Kind
from memory.projects import places


@pytest.fixture
def remember(store):
    def remember(text, kind=Kind.SNIPPET):
        draft = creation.EntryDraft(text, "project", kind)
        return creation.remember(Actor(), places.locate(store.repo), draft)

    return remember


@pytest.fixture
def connect():
    connected = []

    def connect(signal, receiver):
        signal.connect(receiver)
        connected.append((signal, receiver))

    yield connect
    for signal, receiver in connected:
        signal.disconnect(receiver)


def test_a_registered_kind_normalises_fingerprints_and_revises_its_entries(remember, monkeypatch):
    class Shouted(kinds.EntryKind):
        def normalise(self, entry):
            super().normalise(entry)
            entry.text = entry.text.upper()

        def fingerprint(self, entry):
            return entry.text[:3]

        def details(self, entry):
            return {"length": len(entry.text)}

    monkeypatch.setitem(kinds._registry, Kind.SNIPPET, Shouted())
    entry = remember("one thing").entry
    assert (entry.text, entry.revisions.get().attributes["length"]) == ("ONE THING", 9)
    assert remember("one more").entry == entry
    assert remember("one note", Kind.NOTE).entry.text == "one note"


def test_a_save_runs_its_steps_in_the_documented_order(remember, connect, monkeypatch):
    steps = []

    def note(step, writes):
        entry = writes[0].entry
        steps.append((step, bool(entry.pk), bool(entry.pk and entry.revisions.exists())))

    class Watched(kinds.EntryKind):
        @contextmanager
        def saving(self, actor, writes, action):
            note("kind begins", writes)
            yield
            note("kind ends", writes)

    def saving(writes, stack, **kwargs):
        note("saving", writes)
        stack.callback(note, "stack closes", writes)

    monkeypatch.setitem(kinds._registry, Kind.SNIPPET, Watched())
    connect(signals.entries_saving, saving)
    connect(signals.entries_saved, lambda writes, **kwargs: note("saved", writes))
    remember("x = 1")
    assert steps == [
        ("kind begins", False, False),
        ("saving", False, False),
        ("stack closes", True, False),
        ("kind ends", True, True),
        ("saved", True, True),
    ]


def test_a_receivers_warning_reaches_the_author_once(remember, connect):
    connect(signals.entries_saving, lambda writes, **kwargs: writes[0].warnings.append("Mind"))
    result, warnings = remember("x = 1"), []
    edits.edit(Actor(), result.entry, edits.EntryChanges(text="x = 2"), warnings=warnings)
    assert result.warnings == warnings == ["Mind"]


def test_a_receiver_that_refuses_undoes_the_save(remember, connect):
    def refuse(**kwargs):
        raise AisquareError("not_allowed", "No.")

    connect(signals.entries_saved, refuse)
    with pytest.raises(AisquareError):
        remember("x = 1")
    assert not Entry.objects.exists()


def test_a_purge_names_copies_in_one_order_whichever_receiver_ran_first(remember, connect):
    connect(signals.entry_purging, lambda **kwargs: ["the zoo"])
    connect(signals.entry_purging, lambda **kwargs: ["the attic"])
    [result] = purges.purge(Actor(), [remember("x = 1").entry])
    assert result.copies[:2] == ["the attic", "the zoo"]
