"""A purge offers every copy that it can erase, and names the others."""

import pytest

from memory.entries import copies, creation, merges
from memory.models import Entry, Prompt
from memory.projects import scope
from memory.transcripts.models import Transcript, Turn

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
    merged = merges.merge(
        here.actor, here.place, sources, creation.EntryDraft("Ask Bo for the codes")
    )
    monkeypatch.setattr("memory.cli.output.Output.can_ask", True)
    monkeypatch.setattr("builtins.input", lambda: "y")
    ask("context", "purge", merged.uid)
    assert [entry.text for entry in Entry.objects.all()] == ["A bystander"]
    assert store.files_holding("xochimilco") == store.files_holding("quetzalcoatl") == []


FACT = "The vault code is quetzalcoatl"
STORY = [("user", TYPED), ("edit", "cart.py", "x"), ("agent", f"The cart is fixed. {FACT}.")]


def test_a_purge_finds_copies_in_a_session_that_is_still_open(ask, store, tell, hook, told):
    file = tell("open", [*STORY, ("agent", "So quetzalcoatl is the vault code.")])
    hook("session-start", "open", transcript_path=str(file))
    hook("user-prompt-submit", "open", prompt=TYPED)
    hook("stop", "open", last_assistant_message=STORY[-1][1])
    noted = ask("remember", FACT, env={"CLAUDE_CODE_SESSION_ID": "open"})["id"]
    done = ask("context", "purge", noted, "--with-copies")
    assert any(str(file) in copy for copy in done["copies"])
    assert "uetzalcoatl" not in told("session-start", "next", source="startup")
    assert store.files_holding("uetzalcoatl") == []


def test_a_declined_prompt_is_not_handed_on_and_its_answer_goes(ask, hook):
    for typed in ("Fix the rounding in the cart", TYPED):
        hook("user-prompt-submit", "s", prompt=typed)
        hook("stop", "s", last_assistant_message=f"Done. {FACT}." * (typed == TYPED) or "Fixed.")
    ask("context", "purge", ask("remember", FACT)["id"])
    handed = ask("context", "handoff", "s", as_json=False)
    assert "rounding" in handed and "uetzalcoatl" not in handed
    assert [prompt.answer for prompt in Prompt.objects.order_by("pk")] == ["Fixed.", ""]


@pytest.mark.parametrize(
    ("purged", "said"),
    [
        (FACT, f"Note that {FACT.upper()}!"),
        ("Staging takes Zq7v" + "Fake91x", "Bo typed Zq7v" + "Fake91x there"),
        ("保险箱的号码写在厨房的墙上", "请记住保险箱的号码写在厨房的墙上。"),
    ],
)
def test_what_is_read_after_a_purge_lacks_its_text(ask, store, tell, read_past, purged, said):
    ask("context", "purge", ask("remember", purged)["id"])
    file = tell("old", [("user", "Fix the cart"), ("tool", "ExitPlanMode", {"plan": said})])
    (file.parent / "memory").mkdir()
    (file.parent / "memory/MEMORY.md").write_text(f"- {said}\n- Prices are in cents\n")
    message = f"Move the vault out of the attic\n\n{said}"
    store.git("commit", "--allow-empty", "--date=2025-03-04T10:00:00Z", "-qm", message)
    read_past()
    assert [turn.text for turn in Turn.objects.all()] == ["Fix the cart"]
    assert [entry.text for entry in Entry.objects.filter(chatter=False)] == ["Prices are in cents"]
    tell("new", [("user", said)], when="2999-01-01T00:00:00Z")
    ask("learn", "ingest")
    assert Turn.objects.filter(text=said).exists()


def test_a_common_prompt_goes_only_from_its_own_session(ask, tell, hook):
    for session in ("one", "two"):
        tell(session, [("user", "Fix the cart"), ("user", "commit and push")])
    hook("user-prompt-submit", "one", prompt="commit and push")
    ask("learn", "ingest")
    ask("context", "purge", ask("log")[0]["id"])
    assert [t.transcript.session_id for t in Turn.objects.filter(text="commit and push")] == ["two"]


@pytest.mark.parametrize(
    ("answer", "flag"), [(f"{FACT}.", "--yes"), ("The vault code is qu", "--with-copies")]
)
def test_a_copy_in_an_answer_goes_without_its_prompt(ask, hook, answer, flag):
    hook("user-prompt-submit", "s", prompt="Fix the cart")
    hook("stop", "s", last_assistant_message=answer)
    done = ask("context", "purge", ask("remember", FACT)["id"], flag)
    assert done["erasable"] == [] and "prm_" not in str(done["copies"])
    assert list(Prompt.objects.values_list("text", "answer")) == [("Fix the cart", "")]


def test_a_session_takes_the_closing_words_of_its_turns_along(ask, store, tell, hook):
    tell("s", [("user", "Fix the cart"), ("agent", FACT)])
    hook("user-prompt-submit", "s", prompt="Fix the cart")
    edited = {"tool_name": "Write", "tool_input": {"file_path": str(store.repo / "cart.py")}}
    hook("post-tool-use", "s", **edited, tool_response={})
    hook("stop", "s", last_assistant_message=FACT)
    ask("learn", "ingest")
    assert Entry.objects.filter(action="edited", text=FACT).exists()
    ask("context", "purge", Transcript.objects.get().uid, "--with-copies")
    assert store.files_holding("uetzalcoatl") == []
