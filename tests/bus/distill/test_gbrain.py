import json
import os
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from aisquare_site.ops.doctor import background
from bus.distill import gbrain
from memory.access.actors import Actor
from memory.background.worker import Worker
from memory.entries import edits, purges
from memory.models import Entry

KEY = "made-up-key-for-the-stand-in"
EVENT = "evt_" + "0" * 26


def found(crew, query):
    return [uid for uid, _ in gbrain.search(crew.ctx().bus, query, 10)]


def brain_of(crew):
    return gbrain.Brain(crew.place.project.pk)


def findings():
    return [f"{found.status}: {found.detail}" for found in background.brains()]


def test_jobs_write_a_page_for_each_event_and_search_finds_it(crew, tool, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("DATABASE_URL", "the user's own")
    event = crew.decide("Prices are cents\n---\ntype: forged")
    Worker().drain()
    repeat = crew.decide(event.note)
    Worker().drain()
    assert set(tool.pages()) == {f"team/decision/{e.uid}" for e in (event, repeat)}
    [init] = tool.calls("init")
    assert init["words"] == ["init", "--pglite", "--no-embedding"]
    assert init["env"]["GBRAIN_HOME"] == f"{crew.world.data}/projects/{event.bus_id}/brain"
    assert set(init["env"]) == {"PATH", "HOME", "LANG", "GBRAIN_HOME", "GBRAIN_SKIP_STARTUP_HOOKS"}
    assert found(crew, "--cents\0") == [event.uid]
    assert findings() == ["ok: gbrain 0.46.28.0, 1 brain, embeddings off"]


@pytest.mark.parametrize("trouble", ["absent", "off", "broken", "slow", "dies in init"])
def test_trouble_loses_nothing_and_is_caught_up(crew, tool, monkeypatch, trouble):
    event = crew.decide("Prices are cents")
    with monkeypatch.context() as patch:
        tool.be(trouble)
        if trouble == "absent":
            patch.setenv("PATH", os.pathsep.join(["/usr/bin", "../tools"]))
        elif trouble == "off":
            patch.setenv("AISQUARE_BRAIN", "off")
        elif trouble == "slow":
            patch.setattr(gbrain, "INIT_S", 0.2)
        done = crew.distil()
        assert (done.distilled, done.pages) == (1, 0)
        assert bool(done.brain_problem) == (trouble not in ("absent", "off"))
        assert found(crew, "cents") == []
    assert Entry.objects.count() == 1
    tool.be("well")
    Worker().drain()
    assert found(crew, "cents") == [event.uid]


def test_a_search_gives_up_on_a_slow_broken_or_busy_brain(crew, tool, monkeypatch):
    crew.decide("Prices are cents")
    crew.distil()
    monkeypatch.setattr(gbrain, "SEARCH_WAIT_S", 0)
    with brain_of(crew).opened(0):
        assert found(crew, "cents") == tool.calls("search") == []
    tool.be("broken")
    assert found(crew, "cents") == []
    tool.be("slow")
    monkeypatch.setattr(gbrain, "SEARCH_S", 0.2)
    assert found(crew, "cents") == []
    with brain_of(crew).opened(0), pytest.raises(ProcessLookupError):
        os.kill(tool.calls("search")[-1]["pid"], 0)


def test_a_page_that_is_refused_holds_up_no_other(crew, tool):
    crew.decide("An indigestible page")
    event = crew.decide("Prices are cents")
    Worker().drain()
    assert list(tool.pages()) == [f"team/decision/{event.uid}"]
    assert findings() == ["warn: shop: the brain lacks 1 page"]


def test_a_failed_decisions_page_says_so(crew, tool):
    task = crew.claim(crew.add("Cache prices"))
    slug = f"team/decision/{crew.decide('Use a dict').uid}"
    crew.distil()
    assert "failed" not in tool.pages()[slug]
    crew.move(task, "drop")
    crew.distil()
    assert "no longer holds" in tool.pages()[slug]


def test_a_purge_names_the_brain_and_a_rebuild_leaves_the_text_out(crew, tool):
    for text in ("The code is 4711", "The code is 0815", "Prices are cents"):
        kept = crew.decide(text)
    crew.distil()
    edits.remove(Actor(), crew.entry("The code is 0815"))
    [purged] = purges.purge(Actor(), [crew.entry("The code is 4711")])
    assert any(str(brain_of(crew).folder) in copy for copy in purged.copies)
    assert found(crew, "code") == []
    shutil.rmtree(brain_of(crew).folder)
    assert crew.distil().pages == crew.distil(everything=True).pages == 1
    assert list(tool.pages()) == [f"team/decision/{kept.uid}"]


def test_embeddings_need_a_rebuild_and_a_mismatch_is_named_both_ways(crew, tool, monkeypatch):
    crew.decide("Prices are cents")
    crew.distil()
    monkeypatch.setenv("AISQUARE_BRAIN_EMBED", "1")
    assert "OPENAI_API_KEY is not set" in findings()[-1]
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    assert "created without embeddings" in findings()[0]
    assert found(crew, "cents") and not tool.calls("query")

    shutil.rmtree(brain_of(crew).folder)
    crew.distil(everything=True)
    assert tool.calls("init")[-1]["words"][2:] == ["--embedding-model", gbrain.DEFAULT_MODEL]
    assert tool.calls("put")[-1]["env"]["OPENAI_API_KEY"] == KEY
    assert found(crew, "cents") and "--no-expand" in tool.calls("query")[0]["words"]
    assert findings()[0].startswith("ok")
    tool.be("broken")
    problem = crew.distil(everything=True).brain_problem
    assert "cannot open" in problem and KEY not in problem
    tool.be("well")

    monkeypatch.setenv("AISQUARE_BRAIN_EMBED_MODEL", "openai:small")
    assert "says openai:small" in findings()[0]
    monkeypatch.delenv("AISQUARE_BRAIN_EMBED")
    assert "AISQUARE_BRAIN_EMBED is off" in findings()[0]
    assert "AISQUARE_BRAIN_EMBED is off" in crew.commands.run("team", "distill").stderr
    assert found(crew, "cents") and "OPENAI_API_KEY" not in tool.calls("search")[-1]["env"]


def test_hits_are_read_from_lines_too():
    lines = f"[0.25] team/note/{EVENT} -- words\n[0.9] people/someone -- not ours\n"
    assert gbrain.hits_in(lines) == {EVENT: 0.25}
    assert gbrain.hits_in("No results.") == {}


ANYTHING = st.recursive(
    st.none() | st.floats() | st.integers() | st.text() | st.just(f"team/note/{EVENT}"),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["slug", "score"]), inner),
    max_leaves=8,
)


@given(st.text() | ANYTHING.map(json.dumps))
def test_no_output_of_the_tool_breaks_a_search(output):
    assert set(gbrain.hits_in(output)) <= {EVENT}
