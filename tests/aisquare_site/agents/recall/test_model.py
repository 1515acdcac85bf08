import json
import shutil

import pytest

from memory.cli.output import Output
from memory.core.system import extras
from memory.embeddings import active_model, cache, cli, downloads, jobs, vectors
from memory.embeddings.models import Vector
from memory.models import Entry
from tests import pretrained
from tests.aisquare_site.agents.recall.asking import FACTS, IMAGES, PRICES, STAGING, TIMES
from tests.aisquare_site.cli.test_costs import HEAVY, imported_by
from tests.memory.search.test_search import FINDS
from tests.world import CODER, inside, wait_until

PICTURES = "where do we keep profile pictures?"


def test_recall_and_prompts_find_other_wordings(brainy):
    [best, *_] = brainy.results(PICTURES)
    assert best["text"] == IMAGES and best["why"].startswith("close in meaning")
    assert brainy.texts("money representation") == [PRICES]
    assert brainy.texts(PICTURES, "--user") == brainy.texts("xyzzy plugh") == []
    assert TIMES in brainy.prompt("the order date shows the wrong time zone")
    for prompt in ("continue", "write a haiku about autumn", "refactor the header component"):
        assert brainy.prompt(prompt) == ""
    assert "closeness in meaning" in brainy.run("why")


def test_the_vectors_in_memory_follow_a_restore(brainy, home):
    brainy.run("backup", file := home / "copy.zip")
    images = Entry.objects.get(text=IMAGES)
    brainy.run("context", "edit", images.uid, "--text", "Invoices are numbered by year")
    vectors.embed_batch()
    assert IMAGES not in brainy.texts(PICTURES)
    brainy.run("backup", "restore", file)
    assert brainy.texts(PICTURES)[0] == IMAGES


def test_what_has_no_vector_yet_competes_on_its_words(brainy):
    brainy.remember("Staging backups run at midnight")
    brainy.run("note", "Staging restarts hourly", "--kind", "decision")
    assert brainy.texts("staging backups")[0] == "Staging backups run at midnight"
    assert brainy.texts("when does staging restart?")[0] == "Staging restarts hourly"
    assert "midnight" in brainy.prompt("when do the staging backups run?")


def test_other_scripts_and_languages_get_no_worse(brainy):
    brainy.fill([*FINDS, "Wir speichern Preise immer in Cent und niemals als Gleitkommazahl"])
    vectors.embed_batch()
    expected = {query: [text] for text, queries in FINDS.items() for query in queries}
    for better_met_by_another_entry in (
        "what did we decide about auth?",
        "user",
        "deploy",
        "deploying",
    ):
        del expected[better_met_by_another_entry]
    assert {query: brainy.texts(query)[:1] for query in expected} == expected
    for unrelated in ("Как изменить цвет кнопки?", "今天天气怎么样"):
        assert brainy.texts(unrelated) == [] and brainy.prompt(unrelated) == ""
    assert brainy.prompt("Wie kann ich die Farbe der Schaltfläche ändern?") == ""


def test_an_edit_is_embedded_again_and_the_old_meaning_is_gone_at_once(brainy):
    uid = Entry.objects.get(text=IMAGES).uid
    brainy.run("context", "edit", uid, "--text", "Invoices are numbered yearly")
    assert uid not in [result["id"] for result in brainy.results(PICTURES)]
    assert list(jobs.due()) and vectors.embed_batch() == 1 and not list(jobs.due())
    assert brainy.results("how do bills get their ids?")[0]["id"] == uid


def test_an_edit_or_a_purge_during_a_batch_leaves_no_stale_vector(brainy):
    edited, purged = brainy.remember("One"), brainy.remember("Two")
    meanwhile = [("edit", edited, "--text", "Three"), ("purge", purged, "--yes")]
    vectors.embed_batch(lambda _: brainy.run("context", *meanwhile.pop()))
    assert Vector.objects.count() == len(FACTS)


def test_a_purge_takes_the_vector_too(brainy):
    vector = Vector.objects.get(entry__text=IMAGES)
    brainy.run("context", "purge", vector.entry.uid, "--yes")
    assert bytes(vector.values)[:64] not in brainy.world.database.read_bytes()
    assert IMAGES not in brainy.texts(PICTURES) and brainy.prompt(PICTURES) == ""


def test_another_model_replaces_every_vector_and_disabling_leaves_none(brainy, model_folder, home):
    first = active_model.current()
    other = shutil.copytree(model_folder, home / "other")
    (other / "1_Pooling").mkdir()
    (other / downloads.POOLING).write_text(json.dumps({"pooling_mode_cls_token": True}))
    assert brainy.json("brain", "enable", other, "--no-wait")["pending"] == len(FACTS)
    shutil.rmtree(other)
    assert cache.if_ready() is None and brainy.texts("staging") == [STAGING]
    assert brainy.json("brain", "enable")["embedded"] == len(FACTS)
    assert not first.folder.exists() and not Vector.objects.filter(model=first.key)
    # Its cosines are far higher, which the measured baseline makes up for.
    assert active_model.current().baseline > 0.3 and brainy.texts("wrong time zone")[0] == TIMES
    assert brainy.prompt("write a haiku about autumn") == ""

    assert brainy.json("brain", "disable")["enabled"] is False
    assert not Vector.objects.exists() and not list(active_model.root().glob("*/*"))
    assert brainy.texts(PICTURES) == [] and brainy.texts("staging") == [STAGING]


def test_a_bad_model_is_refused_and_the_old_one_stays(brainy, model_folder, home):
    def error(*words, **options):
        return brainy.json("brain", *words, code=1, **options)["error"]

    before, bad = active_model.current(), home / "bad"
    bad.mkdir()
    assert error("enable", "no such thing") == "invalid_value"
    assert error("enable", bad) == "invalid_file"
    shutil.copy(model_folder / "tokenizer.json", bad)
    (bad / "model.onnx").write_text("not a model")
    assert error("enable", bad) == "brain_unavailable"
    assert error("disable", env=inside(CODER)) == error("enable", bad, env=inside(CODER))
    assert active_model.current() == before and brainy.texts(PICTURES)[0] == IMAGES


def test_a_damaged_model_is_reported_and_keywords_go_on(memory, model_folder):
    memory.fill()
    memory.run("brain", "enable", model_folder, "--no-wait")
    (active_model.current().folder / active_model.WEIGHTS).write_text("damaged")
    assert memory.texts("staging") == [STAGING] and "keywords alone" in memory.stderr
    assert "cannot be loaded" in memory.json("brain", "status")["problem"]
    assert "cannot be loaded" in memory.run("doctor")
    assert memory.json("brain", "enable")["problem"] is None


@pytest.mark.parametrize("first", ["recall", "session"])
def test_a_home_without_the_extra_keeps_its_model_and_is_told_once(brainy, monkeypatch, first):
    def recall():
        assert brainy.texts("staging") == [STAGING]
        return brainy.stderr

    def session():
        return brainy.run("hook", "session-start", stdin=json.dumps({"session_id": CODER}))

    with monkeypatch.context() as without:
        without.setitem(extras.MODULES, extras.BRAIN, ("no_such_module",))
        brainy.remember("Invoices are numbered yearly")
        asked = [recall, session] if first == "recall" else [session, recall]
        assert ["[brain," in ask() for ask in asked * 2] == [True, False, False, False]
        assert not list(jobs.due()) and brainy.texts(PICTURES) == []
        assert "[brain," in brainy.json("brain", "enable", code=1)["message"]
        assert brainy.json("brain", "status")["embedded"] == len(FACTS)
        assert "[brain," in brainy.run("doctor")
    assert brainy.texts(PICTURES)[0] == IMAGES and vectors.embed_batch() == 1


def test_the_default_model_is_downloaded_at_one_revision(model_folder, monkeypatch):
    asked = []

    def download(repository, name, revision):
        asked.append((repository, revision))
        return model_folder / "tokenizer.json"

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    for source in (active_model.DEFAULT, "some/other@v2"):
        assert downloads.find(source, show_progress=False).name == source
    assert set(asked) == {(active_model.DEFAULT, model_folder.name), ("some/other", "v2")}


@pytest.mark.parametrize("agreed", [True, False])
def test_an_interactive_init_offers_the_model(memory, model_folder, monkeypatch, agreed):
    monkeypatch.setattr(active_model, "DEFAULT", str(model_folder))
    monkeypatch.setattr(Output, "can_ask", True)
    monkeypatch.setattr(Output, "ask", lambda _, asked: asked == cli.OFFER and agreed)
    memory.run("init", "--yes")
    assert active_model.current() is None
    memory.run("init")
    assert bool(active_model.current()) is agreed


@pytest.mark.slow
def test_the_worker_embeds_and_only_a_resident_gives_the_hook_the_model(cold, model_folder):
    cold.env.pop("AISQUARE_RESIDENT", None)
    cached = pretrained.download_env() | {"HF_HUB_OFFLINE": "1"}
    assert cold.error("brain", "enable", "nobody/nothing", env=cached) == "brain_unavailable"
    assert cold.json("brain", "enable", env=cached)["model"] == active_model.DEFAULT
    cold.start_resident()
    cold.remember(IMAGES)
    cold.run("worker", "--drain")
    wait_until(lambda: any(r.report and r.report["holds_model"] for r in cold.residents()))

    alone = {"AISQUARE_RESIDENT": "0"}
    assert cold.prompt(prompt=PICTURES, env=alone) == ""
    assert imported_by(cold, cold.program, "hook", "user-prompt-submit", **alone).isdisjoint(HEAVY)
    assert IMAGES in cold.prompt(prompt=PICTURES)
    warm = cold.run("recall", PICTURES, "-v")
    assert "from the resident" in warm.stderr and IMAGES in warm.stdout
    assert cold.run("recall", PICTURES, env=alone).stdout == warm.stdout


def test_a_change_wakes_the_worker_only_while_a_model_is_on(memory, model_folder, monkeypatch):
    wakes = []
    monkeypatch.setattr("memory.embeddings.receivers.wake_worker", lambda: wakes.append(True))
    uid = memory.remember("One")
    memory.run("brain", "enable", model_folder)
    assert not wakes
    memory.remember("Two")
    memory.run("context", "edit", uid, "--text", "Three")
    assert len(wakes) == 2
