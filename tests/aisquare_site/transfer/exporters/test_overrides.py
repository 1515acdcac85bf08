import pytest

from tests.inprocess import InProcess


@pytest.mark.parametrize("where", ["home", "repo"])
@pytest.mark.parametrize(
    ("agent", "file", "setting"),
    [
        ("claude-code", ".claude/settings.json", '{"claudeMdExcludes": ["**/CLAUDE.md"]}'),
        ("codex", ".codex/config.toml", "project_doc_max_bytes = 0"),
        ("gemini", ".gemini/settings.json", '{"context": {"fileName": "OTHER.md"}}'),
    ],
)
def test_nothing_is_withheld_from_a_client_that_skips_its_files(store, where, agent, file, setting):
    world = InProcess(store)
    world.remember("Prices are cents")
    world.run("export", "--targets", "agents,claude,gemini")
    assert "cents" not in world.run("context", "preview", "--agent", agent).stdout
    (settings := getattr(world, where) / file).parent.mkdir()
    settings.write_text(setting)
    assert "cents" in world.run("context", "preview", "--agent", agent).stdout
