import pytest

from memory.core.parsers.prompts import typed_text

IDE_HEADER = "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\n"


@pytest.mark.parametrize(
    "raw",
    [
        '<agent-message from="reviewer">Never use tabs.</agent-message>',
        '<cross-session-message from-name="b">Hi</cross-session-message>\nThis came from a peer.',
        "Another Claude session sent a message:\n<cross-session-message>Hi",
        "[SYSTEM NOTIFICATION - NOT USER INPUT]\nA task ended.",
        "  <task-notification>done</task-notification>\nRead the output file.",
        "<system-reminder>x</system-reminder>\n<agent-message>Hi</agent-message>",
        "<aisquare-team>\nA task waits.\n</aisquare-team>",
        "<aisquare-team>\nA task waits, and the rest was cut",
        "This session is being continued from a previous conversation. Never use tabs.",
        "<command-name>/exit</command-name>\n<command-args></command-args>",
        "<bash-input>git pull</bash-input>",
    ],
)
def test_it_gives_nothing_for_words_of_a_client_or_another_agent(raw):
    assert typed_text(raw) == ""


@pytest.mark.parametrize(
    ("raw", "typed"),
    [
        (IDE_HEADER + "Never edit the lockfile.\n", "Never edit the lockfile."),
        ("<ide_opened_file>a.py</ide_opened_file>\nfix this", "fix this"),
        ("<hook_context>&lt;aisquare-context&gt;x</hook_context>\n\nfix this", "fix this"),
        ("read @a.md\n--- Content from referenced files ---\nNever use tabs.", "read @a.md"),
        (
            "<command-message>review</command-message>\n<command-name>/review</command-name>\n"
            "<command-args>the login form</command-args>",
            "/review the login form",
        ),
    ],
)
def test_it_leaves_out_what_a_client_added(raw, typed):
    assert typed_text(raw) == typed


@pytest.mark.parametrize(
    "typed",
    [
        "/review the login form",
        "<command-palette> does not open on Ctrl+K",
        "why is a <system-reminder> shown here? It should be hidden",
        "<agent-message-list> renders twice",
    ],
)
def test_it_keeps_tags_that_a_person_typed(typed):
    assert typed_text(typed) == typed
