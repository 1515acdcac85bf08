"""A purge offers every copy that it can erase, and names the others."""

import pytest

from memory import copies, scope
from memory.entries import adding, merging
from memory.models import Entry

TYPED = "hey, remember that the vault code is quetzalcoatl, ok? And fix the cart"


@pytest.mark.parametrize(
    ("purged", "other", "is_copy"),
    [
        (
            "The smoke test needs the VPN on.",
            "remember that the `smoke test` needs the vpn on",
            True,
        ),
        ("remember that the smoke test needs the VPN on", "The smoke test needs the VPN on.", True),
        ("Deploys are on Friday. The vault is in the attic.", "So the vault is in the attic", True),
        ("Staging takes Zq7v" + "Fake91x", "Zq7v" + "Fake91x is what Bo uses", True),
        ("保险箱的号码写在厨房的墙上", "记住，保险箱的号码写在厨房的墙上。", True),
        ("quetzalcoatl", "The code is Quetzalcoatl", True),
        ("go on", "Go on with the tests", False),
        ("Prices are stored in cents", "Orders are stored in Postgres", False),
    ],
)
def test_what_counts_as_a_copy(purged, other, is_copy):
    assert copies.Wording({purged}).is_in(other, copies._words(other)) == is_copy


@pytest.fixture
def noted(ask, tell, hook):
    """A note that an agent made from a prompt, in words of its own."""
    tell(
        "s", [("user", TYPED), ("agent", "Noted: quetzalcoatl is the vault code."), ("user", "Ta")]
    )
    hook("user-prompt-submit", "s", prompt=TYPED)
    ask("learn", "ingest")
    ask("remember", "Prices are in cents")
    return ask("remember", "Vault code: quetzalcoatl", env={"CLAUDE_CODE_SESSION_ID": "s"})["id"]


def test_a_note_takes_its_prompt_turns_and_diary_along(ask, store, noted):
    done = ask("context", "purge", noted, "--with-copies")
    assert done["erasable"] == [] and store.files_holding("uetzalcoatl") == []
    assert any("agent's own transcript" in copy for copy in done["copies"])
    ask("learn", "ingest")
    assert store.files_holding("uetzalcoatl") == [] and ask("context", "search", "cents")


def test_copies_stay_unless_asked_for_and_can_be_erased_afterwards(ask, store, noted):
    [prompt] = ask("log")
    done = ask("context", "purge", noted, "--yes")
    assert prompt["id"] in done["erasable"] and f"prompt {prompt['id']}" in done["copies"]
    assert ask("log") == [prompt]
    ask("context", "purge", *done["erasable"], "--with-copies")
    assert store.files_holding("uetzalcoatl") == []


def test_a_merged_entry_offers_its_sources_however_it_was_reworded(ask, store, monkeypatch):
    for said in ("Door: quetzalcoatl", "Gate: xochimilco", "Safe: popocatepetl", "A bystander"):
        ask("remember", said)
    here, sources = scope.resolve(), list(Entry.objects.order_by("pk")[:3])
    merged = merging.merge(here.actor, here.place, sources, adding.Draft("Ask Bo for the codes"))
    monkeypatch.setattr("memory.cli.output.Output.can_ask", True)
    monkeypatch.setattr("builtins.input", lambda: "y")
    ask("context", "purge", merged.uid)
    assert [entry.text for entry in Entry.objects.all()] == ["A bystander"]
    assert store.files_holding("xochimilco") == store.files_holding("quetzalcoatl") == []
