import re

import pytest

from memory.core import intake
from memory.exchange.instructions import words_of
from tests.outside import SHARED

GUIDE = """# Shop

## Testing
- Run `make test` before every commit
  - even for docs
- Keep fixtures small

## Style
- Keep fixtures small

| Name | Means |
|---|---|
| SKU | stock unit |

```python
@app.route("/")
```
"""
REAL = sorted(path for path in (SHARED / "instructions").glob("*.txt") if "json" not in path.name)


def rules(asq):
    return {rule["text"]: rule["on_path"] for rule in asq.json("rule", "list")}


@pytest.mark.parametrize("real", [None, *REAL], ids=lambda path: path and path.name)
def test_no_word_is_dropped_and_a_second_import_changes_nothing(asq, real):
    file = real or asq.write("CLAUDE.md", GUIDE)
    assert asq.json("import", file)["formats"] == ["instructions"]
    kept = " ".join(f"{e['title']} {e['text']}" for e in asq.entries("--limit", 1000))
    body = re.sub(r"\A---\n.*?\n---\n", "", file.read_text(), flags=re.DOTALL)
    body = re.sub(r"(?m)^<!--.*-->$", "", body)
    unnumbered = re.sub(r"(?m)^\d+\. ", "", intake.prose(body, "text"))
    assert words_of(unnumbered) <= words_of(kept)
    again = asq.json("import", file)
    assert again["created"] == again["updated"] == 0


def test_passages_are_exported_in_the_order_of_their_file(asq):
    steps = [f"Do step {number}" for number in range(40)]
    asq.json("import", asq.write("CLAUDE.md", "".join(f"- {step}\n" for step in steps)))
    block = asq.json("export", "--targets", "gemini", "--dry-run")["diff"]
    assert re.findall(r"Do step \d+", block) == steps


def test_globs_become_path_rules(asq):
    asq.write(".cursor/rules/ts.mdc", "---\ndescription: Types\nglobs: *.{ts,tsx}\n---\n- No any")
    asq.write(".cursor/rules/all.mdc", "---\nglobs: *.c\nalwaysApply: true\n---\n- Be kind")
    asq.write(".github/instructions/py.instructions.md", '---\napplyTo: "**/*.py"\n---\nType it')
    asq.write(".claude/rules/db/sql.md", "---\npaths:\n  - db/**\n---\nNo stars")
    asq.write("web/AGENTS.md", "No jQuery")
    asq.write(".cursorrules", "Be brief")
    asq.write("docs/agents.md", "A page of the manual")
    assert asq.json("import", ".")["created"] == 6
    assert rules(asq) == {
        "No any": ["*.ts", "*.tsx"],
        "Type it": ["**/*.py"],
        "No stars": ["db/**"],
        "No jQuery": ["web/**"],
    }

    def at_edit(path):
        return asq.hook("pre-tool-use", tool_name="Edit", tool_input={"file_path": str(path)})

    assert "Types: No any" in at_edit(asq.repo / "a/b.tsx")
    assert "No stars" not in at_edit(asq.repo / "db/x.sql")


def test_imports_are_followed_inside_the_repository_only(asq):
    outside = asq.write("../secret.md", "Not ours")
    (asq.repo / "link.md").symlink_to(outside)
    asq.write("CLAUDE.md", "@d/1.md\n\n# Config\n@c.yaml\n\nSee @../secret.md @link.md `@code.md`")
    asq.write("c.yaml", "# a comment\nname: shop\n")
    asq.write("code.md", "Only quoted")
    for depth in range(1, 8):
        asq.write(f"d/{depth}.md", f"Level {depth}\n\n@{depth + 1}.md\n@../CLAUDE.md")
    report = asq.json("import", "CLAUDE.md")
    kept = "\n".join(f"{e['title']}: {e['text']}" for e in asq.entries())
    assert "Level 5" in kept and "Config > c.yaml: ```\n# a comment\nname: shop\n```" in kept
    assert not any(words in kept for words in ("Level 6", "Not ours", "Only quoted"))
    assert [item["reason"] for item in report["items"]].count("outside the repository") == 2
    assert re.findall(r"Level \d", asq.briefing("claude-code")) == ["Level 5"]
    assert "Level 4" in asq.briefing("codex")


def test_an_entry_reaches_every_client_but_those_that_load_its_file(asq):
    file = asq.write("AGENTS.md", "- Be brief")
    asq.run("import", file)
    sent = {name for name in ("claude-code", "codex", "gemini") if "brief" in asq.briefing(name)}
    assert sent == {"gemini"}
    asq.write("CLAUDE.md", "- Other things")
    assert "brief" in asq.briefing("claude-code")
    file.unlink()
    assert "brief" in asq.briefing("codex")


def test_a_second_import_updates_retires_and_brings_back(asq):
    lines = [
        "Run make test before each commit",
        "Prices are in cents",
        "Ship on Fridays",
        "Be kind",
    ]

    def bring(*said):
        return asq.json("import", asq.write("CLAUDE.md", "".join(f"- {one}\n" for one in said)))

    bring(*lines)
    ids = {entry["text"]: entry["id"] for entry in asq.entries()}
    asq.run("context", "remove", ids["Ship on Fridays"])
    asq.run("context", "edit", ids["Be kind"], "--text", "Be very kind")
    report = bring("Run make check before each commit", *lines[2:], "Use pnpm")
    assert (report["created"], report["updated"]) == (1, 2)
    assert asq.texts() == ["Be very kind", "Run make check before each commit", "Use pnpm"]
    assert "check" in asq.entry(ids[lines[0]])["text"]
    assert asq.entry(ids[lines[1]])["status"] == "archived"
    bring(*lines)
    assert asq.texts() == ["Be very kind", *sorted(lines[:2])]


def test_a_passage_that_moves_or_loses_its_file_is_followed(asq):
    asq.write("CLAUDE.md", "- Be brief\n- Be kind")
    gemini = asq.write("GEMINI.md", "- Be quick")
    asq.run("import", ".")
    asq.write("CLAUDE.md", "- Be kind"), asq.write("AGENTS.md", "- Be brief"), gemini.unlink()
    asq.run("import", ".")
    assert asq.texts() == ["Be brief", "Be kind"]
    assert "brief" in asq.briefing("claude-code")


def test_auto_memory_is_the_agents_word_and_stays_private(asq):
    folder = f"../.claude/projects/{re.sub(r'[^A-Za-z0-9]', '-', str(asq.repo))}/memory"
    asq.write(f"{folder}/MEMORY.md", "- [Ports](ports.md) — dev server\n- Redis is optional\n")
    head = "---\nname: ports\ndescription: The dev server\nmetadata:\n  type: project\n---\n"
    asq.write(f"{folder}/ports.md", f"{head}Use 8080.\n\n**Why:** 80 is taken.\n")
    asq.write("CLAUDE.local.md", "- My sandbox")
    asq.run("import", ".")
    assert asq.texts() == ["My sandbox", "Redis is optional", "Use 8080.\n\n**Why:** 80 is taken."]
    assert all(entry["local"] for entry in asq.entries())
    assert "agent claude-code" in asq.briefing("codex")
    assert not re.search("8080|Redis|sandbox", asq.briefing("claude-code"))
