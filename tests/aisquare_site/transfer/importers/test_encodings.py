from memory.models import Entry


def test_a_refused_file_is_named_and_costs_no_other_entry(bring, store):
    (store.repo / "CLAUDE.md").write_text("- Order the café report by date.\n", "utf-16")
    bring(store.repo)
    (store.repo / "CLAUDE.md").write_text("- Order the café report by name.\n", "cp1252")
    (store.repo / "AGENTS.md").write_text("- Use pnpm for every install.\n", "utf-8-sig")
    assert "CLAUDE.md is not UTF-8 (line 1)" in str(bring(store.repo).as_json())
    assert {entry.text for entry in Entry.objects.active()} == {
        "Order the café report by date.",
        "Use pnpm for every install.",
    }
