"""Every client's files, in every state in which they are found."""

import io
import json
import shutil
import sqlite3
import zipfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.models import Entry
from memory.transcripts.models import Transcript, Turn
from memory.transcripts.readers import registry, streams
from tests import outside
from tests.memory.transcripts import writing
from tests.memory.transcripts.writing import STORY

WITH_RESULTS = ("claude_code", "codex", "older_codex", "gemini", "older_gemini", "opencode")
WITH_RESULTS += ("kilo", "opencode_export", "copilot")
VOICES = {"run": "command"}
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def turns(**where):
    return list(
        Turn.objects.filter(**where).order_by("transcript", "number").values_list("voice", "text")
    )


def expected(story=STORY):
    return [(VOICES.get(kind, kind), said) for kind, said, *_ in story]


def test_each_client_is_found_in_its_place_and_tells_the_same_story(ask, tell, store):
    names = (*WITH_RESULTS, "cursor", "aider", "chatgpt")
    files = {name: tell(name, STORY, getattr(writing, name)) for name in names}
    assert ask("learn", "ingest")["added"] == len(names) - 2
    assert ask("learn", "ingest", files["opencode_export"], files["chatgpt"])["added"] == 2

    for name, file in files.items():
        told = [turn for turn in expected() if name != "chatgpt" or turn[0] in ("user", "agent")]
        assert turns(transcript__path=file) == told, name
        transcript = Transcript.objects.get(path=file)
        assert transcript.project.root == str(store.repo)
        assert transcript.agent in name.replace("_", "-")
        fixed = "(sh: python: command not found); then `python3 manage.py check` worked"
        assert (fixed in transcript.diary.text) == (name in WITH_RESULTS), name
    again = ask("learn", "ingest", store.home)
    assert (again["sessions"], again["unchanged"]) == (0, len(names))
    assert store.files_holding("deno") == store.files_holding("bower") == []


def test_the_folder_variables_are_honoured(ask, tell, store):
    for name in ("claude_code", "codex", "gemini", "opencode", "copilot"):
        getattr(writing, name)(store.home / "away", str(store.repo), name, STORY)
    assert ask("learn", "ingest")["files"] == 0
    below = {"CLAUDE_CONFIG_DIR": ".claude", "CODEX_HOME": ".codex", "GEMINI_CLI_HOME": ""}
    below |= {"XDG_DATA_HOME": ".local/share", "COPILOT_HOME": ".copilot"}
    env = {variable: str(store.home / "away" / folder) for variable, folder in below.items()}
    assert ask("learn", "ingest", env=env)["added"] == 5


@pytest.mark.skipif(not (outside.SHARED / "clients").is_dir(), reason="no recorded transcripts")
def test_the_recorded_transcripts(ask, store):
    folder = shutil.copytree(outside.SHARED / "clients", store.home / "recorded")
    with closing(sqlite3.connect(store.home / "recorded.db")) as database:
        database.executescript((folder / "opencode/transcripts/opencode.sql").read_text())
    assert ask("learn", "ingest", store.home / "recorded.db")["added"] == 1
    assert ask("learn", "ingest", folder)["added"] == 4

    first, later = "Add a discount helper. Always use pytest, never unittest.", "Now round down."
    typed = {
        one.path.rpartition("/")[2]: [said for _, said in turns(transcript=one, voice="user")]
        for one in Transcript.objects.all()
    }
    assert typed == {
        "recorded.db": [first],
        "interactive.jsonl": ["No, store prices in cents, not floats.", "make a file", "thanks"],
        **{name: [first, later] for name in ("print-mode.jsonl", "rollout.jsonl", "session.jsonl")},
    }
    diaries = [entry.text for entry in Entry.objects.filter(kind="diary", text__contains=first)]
    assert len(diaries) == 4
    assert all("discount.py" in text and "exit 3` (1 test failed)" in text for text in diaries)
    assert store.files_holding("Project memory") == store.files_holding("From the team") == []


def test_a_file_that_grows_is_rewritten_or_is_cut(ask, tell):
    file = tell("s", STORY[:5])
    whole = tell("s", STORY).read_bytes()
    file.write_bytes(whole[: whole.index(b"use pnpm")])
    report = ask("learn", "ingest")
    assert (turns(), report["unreadable_rows"]) == (expected(STORY[:5]), 0)
    [diary] = ask("context", "list", "--kind", "diary")
    kept = set(Turn.objects.values_list("pk", flat=True))

    file.write_bytes(whole)
    report = ask("learn", "ingest")
    assert (report["updated"], report["turns"], turns()) == (1, 2, expected())
    assert kept < set(Turn.objects.values_list("pk", flat=True))
    [grown] = ask("context", "list", "--kind", "diary")
    assert grown["id"] == diary["id"] and "use pnpm" in grown["text"]

    file.write_bytes(whole.replace(b"coupon table", b"rebate table"))
    assert ask("learn", "ingest")["turns"] == 1
    assert ask("recall", "rebate")["results"]
    tell("s", STORY[:1])
    ask("learn", "ingest")
    assert turns() == expected(STORY[:1]) and not ask("recall", "rebate")["results"]
    file.unlink()
    ask("learn", "ingest")
    assert turns() == expected(STORY[:1])


def test_odd_rows_huge_lines_and_other_encodings(ask, tell, store):
    huge = "x" * 3_000_000
    story = [
        ("user", f"Why so slow? {SECRET} {huge}"),
        ("run", "make", 2, f"{huge}\nError: {SECRET}"),
    ]
    lines = tell("huge", story).read_text().splitlines()
    junk = ["not json", "[1]", "null", '{"type": ["user"]}', '{"a":' * 5_000, "\0\0", ""]
    tell("huge", story).write_text("\n".join([lines[0], *junk, *lines[1:]]))
    for name, encoding in enumerate(("utf-8-sig", "utf-16", "cp1252")):
        file = tell(str(name), STORY)
        file.write_text(file.read_text(), encoding, newline="\r\n")
    report = ask("learn", "ingest")
    assert report["unreadable_rows"] >= 2
    assert all(turns(transcript__session_id=name) == expected() for name in "01")
    assert Turn.objects.filter(transcript__session_id="2").count() == len(expected())
    assert Turn.objects.get(transcript__session_id="2", text__contains="caf\ufffd orders")
    asked, ran = Turn.objects.filter(transcript__session_id="huge").order_by("number")
    assert asked.text.startswith("Why so slow?") and ran.failed and ran.error.startswith("Error")
    assert len(asked.text) < 10_000 and store.files_holding(SECRET) == []


def test_a_zip_in_parts_and_files_that_are_no_transcripts(ask, store):
    with zipfile.ZipFile(export := store.home / "export.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for part in "01":
            chats = [writing.conversation(f"{part}{n}", STORY) for n in range(2)]
            archive.writestr(f"conversations-00{part}.json", json.dumps(chats))
    report = ask("learn", "ingest", export)
    assert (report["added"], report["rules"]) == (4, [])
    (cut := store.home / "cut.zip").write_bytes(export.read_bytes()[:200])
    (notes := store.home / "notes.md").write_text("# Notes\n")
    for path, error in ((cut, "invalid_file"), (notes, "invalid_file"), ("no", "file_not_found")):
        assert ask("learn", "ingest", path, code=1)["error"] == error
    assert ask("learn", "ingest", notes, export, code=1)["unchanged"] == 4


def test_each_session_goes_to_the_project_of_its_folder(ask, store):
    other = store.new_repo("work/shop", remote="git@example.com:me/shop.git")
    ask("remember", "Known", cwd=other)
    folders = {"below": store.repo / "gone/deep", "other": other, "moved": "/gone/shop"}
    for name, folder in folders.items():
        writing.claude_code(store.home, str(folder), name, STORY)
    remote = {"repository_url": "https://example.com/me/shop"}
    writing.codex(store.home, "/gone/clone", "clone", STORY, git=remote)

    def roots():
        return dict(Transcript.objects.values_list("session_id", "project__root"))

    ask("learn", "ingest", "--this-project")
    assert roots() == {"below": str(store.repo)}
    assert ask("learn", "ingest")["gone_folders"] == ["/gone/shop"]
    placed = {"below": str(store.repo), "other": str(other), "clone": str(other)}
    assert roots() == placed | {"moved": "/gone/shop"}
    assert {hit["session_id"] for hit in ask("recall", "coupon")["results"]} == {"below"}

    ask("learn", "ingest", "--adopt", "/gone/shop")
    ask("learn", "ingest", writing.claude_code(store.home / "mail", "C:\\shop", "sent", STORY))
    assert roots() == placed | dict.fromkeys(("moved", "sent"), str(store.repo))
    assert len(ask("context", "list", "--kind", "diary")) == 3


VALUES = st.recursive(
    st.none() | st.integers() | st.text('{}[]"\\u, é\n😀', max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('{"k', max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@settings(max_examples=30)
@given(
    st.lists(st.fixed_dictionaries({"it": VALUES}), max_size=3), st.integers(1, 9), st.booleans()
)
def test_objects_are_found_wherever_the_chunks_end(items, size, escaped):
    stream = io.StringIO(json.dumps({"items": items}, ensure_ascii=escaped))
    found = streams._objects(iter(lambda: stream.read(size), ""), in_array=True)
    assert list(map(json.loads, found)) == items


def wrong_types(value):
    """The value with each of its parts in turn replaced by one of another type."""
    yield from (None, 7, "x", [{}], {"x": []})
    if isinstance(value, dict):
        yield from (value | {k: odd} for k, v in value.items() for odd in wrong_types(v))
    elif isinstance(value, list):
        for n, item in enumerate(value):
            yield from ([*value[:n], odd, *value[n + 1 :]] for odd in wrong_types(item))


@pytest.mark.parametrize(
    "name", [*WITH_RESULTS[:4], "opencode_export", "copilot", "cursor", "chatgpt"]
)
def test_no_field_of_the_wrong_type_breaks_a_reader(name, home):
    file = getattr(writing, name)(home, "/shop", "s", STORY[1:6])
    rows = list(map(json.loads, file.read_text().splitlines()))
    if name == "chatgpt":
        rows = [[*rows[0], *wrong_types(rows[0][0])]]
    elif name == "opencode_export":
        rows[0]["messages"] += [odd for one in rows[0]["messages"] for odd in wrong_types(one)]
    else:
        rows[1:1] = [odd for row in rows for odd in wrong_types(row)]
    source = streams.TranscriptFile(writing.put(file, rows))
    said = [turn for one in registry.recognise(source).sessions(source) for turn in one.turns]
    assert all(isinstance(turn.text, str) for turn in said)
    assert "no, use pnpm not npm" in [turn.text.strip().rpartition("\n")[2] for turn in said]
