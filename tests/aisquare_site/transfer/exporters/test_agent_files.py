import codecs
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from aisquare_site.agents.clientfiles import bullets, mentions
from memory.exchange import managed
from memory.models import Entry
from tests.memory.admin.desk import Desk
from tests.world import CODER, inside, wait_until

ALL = ("--targets", "agents,claude,cursor,copilot,gemini")
FILES = ("AGENTS.md", "CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md")
FACT = "Refunds go through the ledger service"


def test_every_target_gets_the_block_and_check_follows_the_store(asq):
    asq.remember(FACT)
    assert FACT in asq.run("export", *ALL, "--dry-run")
    asq.run("export", *ALL, "--check", code=1)
    assert not asq.world.git("status", "--porcelain")
    asq.run("export", *ALL)
    assert all(FACT in asq.read(name) for name in FILES)
    assert asq.json("export", *ALL)["changed"] == []
    asq.run("export", *ALL, "--check")
    asq.remember("Prices are in cents")
    assert asq.json("export", *ALL, "--check", code=1)["stale"]


def test_private_entries_stay_out_and_an_agents_are_signed(asq):
    asq.remember("I like tabs", "--user")
    asq.remember("My port is 5555", "--local")
    asq.remember("Seen by an agent", env=inside(CODER))
    asq.run("rule", "add", "Proposed by an agent", env=inside(CODER))
    asq.run("export")
    said = asq.read("AGENTS.md")
    assert "(agent claude-code) Seen by an agent" in said
    assert not any(word in said for word in ("tabs", "5555", "Proposed"))
    asq.run("export", "--include-user", code=1, env=inside(CODER))
    asq.run("export", "--include-user", "--include-local")
    assert "tabs" in asq.read("AGENTS.md") and "5555" in asq.read("AGENTS.md")


@pytest.mark.parametrize(
    "mark, encoding",
    [(codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_LE, "utf-16-le"), (b"", "utf-8")],
)
def test_every_byte_around_the_block_survives(asq, mark, encoding):
    before, after = mark + "# Café\r\nmixed\nends\r\n".encode(encoding), "\r\nfin".encode(encoding)
    file = asq.write("AGENTS.md", before)
    file.chmod(0o640)
    (asq.repo / "CLAUDE.md").symlink_to("AGENTS.md")
    asq.remember("日本語 first")
    asq.run("export")
    file.write_bytes(file.read_bytes() + after)
    asq.remember("second")
    asq.run("export")
    data = file.read_bytes()
    assert data.startswith(before) and data.endswith(after)
    assert data.decode(encoding).count("second\r\n") == 1
    assert (asq.repo / "CLAUDE.md").is_symlink() and file.stat().st_mode & 0o777 == 0o640


def test_a_file_in_a_legacy_code_page_is_refused_and_left_alone(asq):
    file = asq.write("AGENTS.md", b"# Caf\xe9\n")
    asq.remember("first")
    assert "AGENTS.md is not UTF-8" in asq.run("export", "--json", code=1)
    assert file.read_bytes() == b"# Caf\xe9\n"


@pytest.mark.parametrize("lines", ["B", "E", "EB", "BEBE"])
def test_damaged_markers_stop_the_whole_export(asq, lines):
    damaged = "\n".join({"B": managed.BEGIN, "E": managed.END}[line] for line in lines)
    asq.write("CLAUDE.md", damaged)
    assert "on line 1" in asq.json("export", code=1)["message"]
    assert asq.read("CLAUDE.md") == damaged and not (asq.repo / "AGENTS.md").exists()


def test_markers_shown_as_an_example_are_left_alone(asq):
    example = f"```\n{managed.wrap(['like this'])}\n```\n"
    asq.write("AGENTS.md", example)
    asq.run("export")
    assert asq.read("AGENTS.md").startswith(example)
    asq.run("export", "--check")


def test_a_link_to_something_that_is_not_markdown_is_refused(asq):
    profile = asq.write("../.profile", "umask 022\n")
    (asq.repo / "AGENTS.md").symlink_to(profile)
    assert "is a link" in asq.json("export", code=1)["message"]
    assert profile.read_text() == "umask 022\n"


HOSTILE = [
    managed.BEGIN,
    managed.END,
    "@x.md",
    "\\",
    "`",
    "```",
    "**",
    "\n",
    " ",
    "a",
    "@",
    "- [a] ",
]


@given(st.lists(st.sampled_from(HOSTILE), min_size=1), st.text(" \r\n#`a"))
def test_stored_text_neither_leaves_the_block_nor_imports(parts, by_hand):
    bullet = bullets.of(Entry(uid="ctx_12345678", author="user", text="".join(parts)))
    block = managed.wrap([bullet])
    whole = managed.put(by_hand, block, "file")
    assert whole.startswith(by_hand) and managed.put(whole, block, "file") == whole
    assert bullets.found_in(managed.divide(whole, "file")[1]) == {bullet}
    assert not list(mentions.named_in(bullet))
    # Claude Code looks for an import at the start of each run of text, too.
    tokens = MarkdownIt().disable("text_join").parse(bullet)
    runs = [run.content for token in tokens for run in token.children or [] if run.type == "text"]
    assert not any(mention for run in runs for mention in mentions.named_in(run))


def test_the_budget_keeps_rules_first_and_what_is_left_out_is_briefed(asq):
    asq.run("rule", "add", "Never push to main")
    for number in range(12):
        asq.remember(f"Fact {number} is long enough to take up some of the room")
    file = asq.json("export", "--targets", "agents", "--budget", 175)["files"][0]
    said = asq.read("AGENTS.md")
    assert len(said.encode()) <= 701 and "Never push" in said and "Fact 11" in said
    assert file["entries"] + file["left_out"] == 13
    briefed = asq.briefing("codex")
    assert all((f"Fact {n} " in said) != (f"Fact {n} " in briefed) for n in range(12))


def test_a_path_rule_is_a_cursor_rule_until_it_is_removed(asq):
    theirs = [asq.write(f".cursor/rules/{name}.mdc", "Mine") for name in ("own", "aisquare-own")]
    uid = asq.json("rule", "add", "No any", "--on-path", "*.ts", "--on-path", "src/api/")["id"]
    asq.run("export")
    ours = asq.repo / f".cursor/rules/aisquare-{uid[-8:]}.mdc"
    assert "\nglobs: **/*.ts,src/api/**\nalwaysApply: false\n" in ours.read_text()
    asq.run("rule", "remove", uid)
    asq.run("export")
    assert not ours.exists() and all(file.read_text() == "Mine" for file in theirs)


def test_every_rule_has_a_cursor_file_and_applies_once(asq):
    def file_of(text):
        return f".cursor/rules/aisquare-{asq.json('rule', 'add', text)['id'][-8:]}.mdc"

    first = file_of("Never push to main")
    asq.run("export")
    assert "Never push to main" in asq.read(first) and "alwaysApply: false" in asq.read(first)
    second = file_of("Prices are in cents")
    asq.remember(FACT)
    asq.run("export", "--targets", "cursor")
    assert "alwaysApply: true" in asq.read(second) and "alwaysApply: false" in asq.read(first)
    assert FACT in asq.read(".cursor/rules/aisquare.mdc")
    asq.run("export")
    asq.run("export", "--check")
    assert not (asq.repo / ".cursor/rules/aisquare.mdc").exists()
    assert asq.json("import", ".")["created"] == 0


def test_a_new_claude_md_does_not_hide_a_hand_written_agents_md(asq):
    asq.write("AGENTS.md", "- Be brief\n")
    asq.remember(FACT)
    asq.run("export")
    assert asq.read("CLAUDE.md") == managed.wrap(["@AGENTS.md"]) + "\n"
    assert FACT not in asq.briefing("claude-code")
    asq.run("export", "--check")


def test_what_a_client_loads_is_not_sent_to_it_in_that_checkout(asq):
    uid = asq.remember(FACT)
    question = "how do refunds reach the ledger service?"
    assert FACT in asq.hook("user-prompt-submit", prompt=question)
    asq.run("export", "--targets", "claude")
    assert FACT not in asq.hook("session-start")
    assert FACT not in asq.hook("user-prompt-submit", prompt=question)
    assert FACT in asq.briefing("codex")
    asq.world.git("worktree", "add", "-q", other := asq.world.home / "other")
    assert FACT in asq.briefing("claude-code", cwd=other)
    asq.run("context", "edit", uid, "--text", f"{FACT} only")
    assert FACT in asq.briefing("claude-code")
    asq.run("export", "--targets", "claude")
    assert FACT not in asq.briefing("claude-code")
    (asq.repo / "CLAUDE.md").unlink()
    assert FACT in asq.briefing("claude-code")


def test_a_block_past_the_end_of_what_codex_reads_is_still_sent(asq):
    asq.write("AGENTS.md", "words " * 6_000)
    asq.remember(FACT)
    assert "32 KiB" in asq.json("export")["warnings"][0]
    assert FACT in asq.briefing("codex") and FACT not in asq.briefing("opencode")


def test_an_export_is_not_imported_back_nor_an_import_exported_to_its_file(asq):
    asq.write("CLAUDE.md", "- Be brief\n")
    asq.remember("Ask @ops\nfirst")
    asq.run("rule", "add", "No any", "--on-path", "*.ts")
    asq.run("export", *ALL)
    assert asq.json("import", ".")["created"] == 1
    asq.run("export", *ALL)
    assert asq.read("CLAUDE.md").count("Be brief") == asq.read("AGENTS.md").count("Be brief") == 1


def test_watch_exports_each_change(cold):
    with cold.spawn("export", "--watch") as watcher:
        try:
            wait_until((cold.repo / "AGENTS.md").exists)
            cold.remember(FACT)
            wait_until(lambda: FACT in (cold.repo / "AGENTS.md").read_text())
        finally:
            watcher.send_signal(signal.SIGINT)
        assert watcher.wait() == 0


def test_the_web_shows_the_blocks_as_text_and_writes_nothing(asq):
    asq.remember("<b>bold</b> stays text")
    html = Desk(asq.world).client.get("/admin/export/?target=gemini").content.decode()
    assert "GEMINI.md" in html and "&lt;b&gt;bold&lt;/b&gt; stays text" in html
    assert not asq.world.git("status", "--porcelain")
