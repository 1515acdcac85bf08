import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.exchange.markdown import dump, parse
from memory.exchange.records import Record
from tests.outside import SHARED

SYNTAX = [
    *["\n", "\n", "\n\n", " ", "  ", "\t", "\xa0", "\u2028", "\\", "|", "word", "-", "- ", "* "],
    *["1. ", "[ ]", "[x] ", "```", "````", "~~~", "---", "===", "# ", "## User", " #123", " #word"],
    *["#", "<!--", "-->", '<!-- {"kind": "rule"} -->', '<!-- {"tags"'],
]
letters = st.characters(exclude_categories=["Cc", "Cs"])
strings = st.lists(st.sampled_from(SYNTAX) | letters, max_size=12).map("".join)
texts = strings.map(str.strip).filter(bool)
tags = st.lists(st.sampled_from(["ci", "c++", "हिन्दी", "123", "two words"]) | texts, max_size=2)
pools = st.sampled_from([None, "user", "project"])
records = st.builds(Record, text=texts, tags=tags, pool=pools) | st.builds(
    Record,
    text=texts,
    tags=tags,
    pool=pools,
    kind=st.sampled_from(["note", "rule"]),
    title=strings,
    pinned=st.booleans(),
    files=st.lists(texts, max_size=2),
    status=st.sampled_from(["active", "superseded"]),
    author=strings,
    author_kind=st.sampled_from(["", "agent"]),
    created_at=st.sampled_from(["", "2026-01-02T03:04:05Z"]),
)


def read(text):
    return [record.text for record in parse(text)]


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(records, max_size=4))
def test_an_export_reads_back_exactly(entries):
    by_pool = sorted(entries, key=lambda entry: [None, "user", "project"].index(entry.pool))
    assert parse(dump(entries)) == by_pool


@pytest.mark.parametrize(
    "text",
    ["see #123", "ask in #general", "#only", "[ ] box", "\\[x] box", "--\xa0\na", "```", "a -->"],
)
@pytest.mark.parametrize("tags", [[], ["ci"], ["two words"]])
def test_text_that_looks_like_syntax_reads_back(text, tags):
    entries = [Record(text, tags), Record("code\n```\n# x\n```", pool="user")]
    assert parse(dump(entries)) == entries


def test_an_export_is_plain_markdown():
    entries = [
        Record("Prices are in cents\n\nsee issue #123", ["money"], "project"),
        Record("Run\n```\nmake\n```", ["ci"], "project"),
        Record("Use tabs", pool="user", kind="rule", title="Style > Code"),
    ]
    assert dump(entries) == (
        "# aisquare context\n\n## User\n\n"
        '- Use tabs <!-- {"kind": "rule", "title": "Style > Code"} -->\n\n## Project\n\n'
        "- Prices are in cents\n\n  see issue #123 #money\n"
        "- Run\n  ```\n  make\n  ```\n  #ci\n"
    )


def test_an_export_can_be_edited_by_hand():
    exported = dump([Record("Use tabs", ["style"], "user", pinned=True)])
    edited = exported.replace("tabs", "spaces").replace("-->", "--> #late") + "\nA new thought\n"
    assert parse(edited) == [
        Record("Use spaces", ["style", "late"], "user", pinned=True),
        Record("A new thought", pool="user"),
    ]


@pytest.mark.parametrize("comment", ['{"kind": rule}', '{"pinned": 7}', '{"tags":' + "[" * 9999])
def test_a_spoiled_comment_is_reported_with_its_line(comment):
    with pytest.raises(AisquareError, match="line 3") as raised:
        parse(f"# aisquare context\n- fine\n- spoiled <!-- {comment} -->")
    assert raised.value.code == "invalid_file"


def test_the_predecessors_export_matches_its_json():
    folder = SHARED / "peers/aisquare/0.2.0"
    if not folder.is_dir():
        pytest.skip("the predecessor's sample exports are not beside this checkout")
    expected = json.loads((folder / "export.json").read_text("utf-8"))
    found = parse((folder / "export.md").read_text("utf-8"))
    assert sorted((entry.text, entry.tags, entry.pool) for entry in found) == sorted(
        (entry["text"], entry["tags"], entry["pool"]) for entry in expected
    )


@pytest.mark.parametrize(
    "text",
    [
        "one\ntwo, see #123",
        "# Style\n\nShort lines.\n\nNo tabs.",
        "Deploys\n## Staging\nport 8080",
        "```sh\n# build\n\n- x\n```",
    ],
)
def test_the_predecessors_unindented_entries_stay_whole(text):
    exported = f"# aisquare context\n\n## User\n\n- {text} #ops\n- next\n"
    if text.endswith("```"):
        exported = exported.replace("``` #ops", "```\n#ops")
    assert parse(exported) == [Record(text, ["ops"], "user"), Record("next", pool="user")]


@pytest.mark.parametrize("marker", ["- ", "* ", "+ ", "• ", "•", "1. ", "12) ", "-\t", "    - "])
def test_any_bullet_starts_an_entry(marker):
    assert read(f"{marker}one\n{marker}two\n\n\n{marker}three\n{marker}") == ["one", "two", "three"]


@pytest.mark.parametrize(
    ("notes", "expected"),
    [
        ("- a\n  - b\n\n    c\n- d", ["a\n- b\n\n  c", "d"]),
        ("- a\n\t- b\n- c", ["a\n- b", "c"]),
        ("- a\n\n```\n# b\n\n- c\n```\n- d", ["a\n\n```\n# b\n\n- c\n```", "d"]),
        ("- a\n  ```\n  # b\n- c\n\n```\nd\n```", ["a\n```\n# b", "c\n\n```\nd\n```"]),
        ("- [ ] Backups are encrypted\n* [x] TLS\n- [ ]", ["[ ] Backups are encrypted", "[x] TLS"]),
        ("```\nnever closed\n\n- a", ["```\nnever closed", "a"]),
        ("One\nline two\n\n- a\n\nLast", ["One\nline two", "a", "Last"]),
        ("---\ntitle: Notes\ntags:\n- x\n---\n- a", ["a"]),
        ("---\n- a\n---\nNote: b\n\n* * *", ["a", "Note: b"]),
        ("A whole sentence.\n---\nNext", ["A whole sentence.", "Next"]),
        ("# Only\n\nHeadings\n========\n", []),
        ("- a <!-- why? -->\n- in #general.", ["a", "in #general."]),
        ("", []),
    ],
)
def test_notes_split_into_bullets_and_paragraphs(notes, expected):
    assert read(notes) == expected


def test_the_pool_comes_from_the_heading_above():
    notes = "- a\n## uSER ##\n- b\n### Git\n- c\n\nProject\n-------\n- d\n\n## Other\n- e"
    found = parse(f"# aisquare context\n{notes}")
    assert [entry.pool for entry in found] == [None, "user", "user", "project", None]


@pytest.mark.parametrize("opening", ["", "# aisquare context notes\n"])
def test_only_an_export_has_tags_and_pools(opening):
    (record,) = parse(f"{opening}## User\n- The brand colour is #ff6600")
    assert (record.text, record.tags, record.pool) == ("The brand colour is #ff6600", [], None)
    assert record.title.endswith("User")


def test_a_line_copied_from_an_export_keeps_its_author():
    entry = Record("Use tabs", author="codex", author_kind="agent")
    assert parse(dump([entry]).split("\n\n")[1]) == [entry]


def test_what_is_added_to_an_export_by_hand_keeps_its_sense():
    exported = dump([Record("Off", pinned=True), Record("On")])
    edited = exported.replace("- Off", "<!--\n- Off").replace("- On", "-->\n- [ ] On")
    assert parse(edited + "\n## Never\n- Push") == [Record("[ ] On"), Record("Push", title="Never")]


def test_a_text_under_two_headings_keeps_both():
    assert parse("# Staging\n- Deploy\n# Never\n- Deploy") == [
        Record("Deploy", title="Staging; Never")
    ]
