from memory.rules.models import Rule
from tests.inprocess import InProcess
from tests.world import CODER


def test_a_negated_glob_makes_an_exception_also_when_it_is_imported(store):
    world = InProcess(store)
    (rules := store.repo / ".claude/rules").mkdir(parents=True)
    (rules / "a.md").write_text('---\npaths: ["src/**", "!*.test.ts"]\n---\n- Never log\n')
    world.run("import", rules / "a.md")
    assert Rule.objects.get().on_path == ["src/**", "!*.test.ts"]
    (rules / "a.md").unlink()
    world.start()

    def told(path):
        edit = {"file_path": str(store.repo / path)}
        return world.hook("pre-tool-use", CODER, tool_name="Edit", tool_input=edit)

    assert told("src/a.test.ts") == ""
    assert "Never log" in told("src/a.ts")
