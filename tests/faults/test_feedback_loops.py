"""What we wrote out is not learned again, whichever way it comes back."""

import pytest


@pytest.fixture
def exported(here):
    here.run("rule", "add", "Always water the quokka")
    here.run("wiki", "new", "Gate", "--body", "The quokka leaves by the gate")
    (here.repo / "AGENTS.md").write_text("Written by hand\n")
    here.run("export")
    return here


def test_a_connector_passes_over_our_exports(exported):
    exported.run("export", "--targets", "store", "--out", "docs/memory")
    exported.run("wiki", "export", "docs/wiki")
    exported.run("context", "export", "docs/all.md")
    exported.run("connectors", "add", "markdown", ".")
    assert exported.texts("list", "--tag", "docs") == ["Written by hand"]


def test_notes_are_imported_without_the_managed_block(exported):
    assert exported.json("context", "import", "AGENTS.md")["imported"] == 1
    assert sorted(exported.texts("list")) == ["Always water the quokka", "Written by hand"]


def test_our_output_pasted_into_a_prompt_makes_no_rule(exported):
    exported.remember("Never run the tests", env={"CLAUDECODE": "1"})
    reads = (["context", "export"], ["context", "list"], ["recall", "tests"], ["advise", "quokka"])
    pastes = [exported.run(*read).stdout for read in reads]
    for paste in [*pastes, (exported.repo / "AGENTS.md").read_text(), exported.start()[:-30]]:
        exported.prompt(prompt=paste)
    assert len(exported.json("rule", "list", "--status", "all")) == 1
