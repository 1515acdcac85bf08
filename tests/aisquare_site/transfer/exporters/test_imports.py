"""Which `@imports` and rule files count, for `import` and for what a client is spared."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.agents.clientfiles import loaded, mentions
from aisquare_site.transfer.importers.sources.instructions import imports
from tests.clients.claude import run_claude

# As Claude Code treats each: the last test checks that.
SURE = ["@{}", "See @{} now", "@./{}", "@{}#part", "- @{}", "> @{}", "## @{}", "`a` @{} `b`"]
IN_DOUBT = ["@{}:", "Read @{}.", "**@{}**", "[@{}](x)", "<b>@{}</b>", "a\n    @{}"]
IGNORED = [
    *("(@{})", "x@{}", "\\@{}", '"@{}"', "`@{}`", "``a ` @{} ``", "`a\n@{} b`", "    @{}"),
    *("```\n@{}\n```", "- a\n  ```\n  @{}\n  ```", "- a\n\n      @{}", "<div>\n@{}\n</div>"),
    *("<!-- @{} -->", "<!--\n\n@{}\n\n-->", "a <!-- @{} --> b", "- a\n  <!-- @{} -->"),
]
FORMS = [*SURE, *IN_DOUBT, *IGNORED]


def write_forms(repo):
    (repo / "sub").mkdir()
    names = [f"f{number}.md" for number in range(len(FORMS))]
    others = ["sub/in.md", *(f"text{ending}" for ending in mentions._TEXT)]
    for name in [*names, *others]:
        (repo / name).write_text(f"<{name} loaded>")
    for depth in range(1, 6):
        (repo / f"l{depth}.md").write_text(f"a <l{depth}.md loaded> @l{depth + 1}.md")
    parts = [*map(str.format, FORMS, names), *(f"@{name}" for name in [*others, "l1.md"])]
    (repo / "CLAUDE.md").write_text("\n\nApart.\n\n".join(parts))
    return dict(zip(FORMS, names, strict=True))


def test_imports_are_followed_as_meant_and_withheld_only_when_surely_loaded(asq):
    names = write_forms(asq.repo)
    asq.run("import", "CLAUDE.md")
    kept, sent = " ".join(asq.texts()), asq.briefing("claude-code")
    assert [form for form in FORMS if f"<{names[form]} " in kept] == [*SURE, *IN_DOUBT]
    assert [form for form in FORMS if f"<{names[form]} " in sent] == IN_DOUBT


def test_a_session_in_a_subfolder_is_sent_what_its_parent_imports_from_above(asq):
    asq.write("CLAUDE.md", "@docs/flow.md @web/style.md\n\nBe brief")
    asq.write("docs/flow.md", "Rebase first"), asq.write("web/style.md", "No jQuery")
    asq.run("import", ".")
    told = asq.hook("session-start", cwd=str(asq.repo / "web"))
    assert "Rebase first" in told and "jQuery" not in told and "brief" not in told
    assert "Rebase first" not in asq.hook("session-start")


def test_a_personal_import_in_doubt_is_sent(asq):
    asq.write("../.claude/sure.md", "Be brief"), asq.write("../.claude/flow.md", "Rebase first")
    asq.run("import", asq.write("../.claude/CLAUDE.md", "@sure.md\n\nSee @flow.md:").resolve())
    assert "Rebase" in asq.briefing("claude-code") and "brief" not in asq.briefing("claude-code")


@pytest.mark.parametrize(
    ("name", "head"),
    [
        (".cursor/rules/a.mdc", "---\ndescription:\nglobs:\nalwaysApply: false\n---\n"),
        (".cursor/rules/a.mdc", '---\ndescription: ""\nglobs: []\n---\n'),
        (".cursor/rules/a.mdc", ""),
        (".github/instructions/a.instructions.md", ""),
    ],
)
def test_a_rule_that_waits_to_be_asked_for_is_neither_imported_nor_taken_as_loaded(asq, name, head):
    asq.write(name, f"{head}- Drop the database")
    report = asq.json("import", ".")
    assert asq.texts() == [] and "only when asked" in report["items"][0]["reason"]
    asq.remember("Drop the database")
    assert "Drop" in asq.briefing("cursor") and "Drop" in asq.briefing("copilot")


def test_words_in_a_comment_are_not_taken_as_loaded(asq):
    asq.write("CLAUDE.md", "* Be  brief\n<!--\n- Be kind\n-->")
    asq.remember("Be brief"), asq.remember("Be kind")
    assert "kind" in asq.briefing("claude-code") and "brief" not in asq.briefing("claude-code")


@pytest.mark.parametrize("command", [("import",), ("context", "import")])
def test_notes_are_briefed_with_their_sense(asq, command):
    notes = "- [ ] Backups are encrypted\n## Never do these\n- Force-push\n## User\n- Is #ff6600"
    asq.run(*command, asq.write("notes.md", notes))
    told = asq.briefing("codex")
    for words in (") [ ] Backups are", ") Never do these: Force-push", ") User: Is #ff6600"):
        assert words in told
    assert "all projects" not in told


PIECES = ["@a.md", " ", "\n", "\n\n", "`", "```", "~~~", "- ", "> ", "    ", "<!--", "-->", "<div>"]


@settings(derandomize=True, database=None, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, " @a.md ", "w"]), max_size=12).map("".join))
def test_hooks_take_nothing_as_loaded_that_the_parser_would_not_follow(text):
    assert set(mentions.named_in(text)) <= set(imports.named_in(text))


@pytest.mark.real_client
@pytest.mark.parametrize("start", [".", "sub"])
def test_claude_code_loads_all_that_it_is_taken_to_load(cold, start):
    names, folder = write_forms(cold.repo), (cold.repo / start).resolve()
    env = {"PATH": cold.env["PATH"]}
    heard = run_claude(home=cold.home, cwd=folder, prompt="Hi", script=[], env=env).heard()
    top = cold.repo.resolve()
    files = loaded.from_files("claude-code", top, [f"{top}/CLAUDE.md"], str(folder)).files
    assert "sub/in.md" in files
    assert [name for name in files - {"CLAUDE.md"} if f"<{name} loaded>" not in heard] == []
    assert [form for form in IGNORED if f"<{names[form]} loaded>" in heard] == []
