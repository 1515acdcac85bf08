import json
from dataclasses import asdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.exchange.jsonformat import parse
from memory.exchange.records import Record


def test_every_field_is_read():
    record = Record(
        "Use tabs", ["a"], "user", "rule", "Style", True, ["x.py"], "old", "bot", "agent", "2026"
    )
    assert parse(json.dumps([asdict(record) | {"id": "ctx_1", "extra": {}}])) == [record]


@pytest.mark.parametrize(
    "text",
    [
        '["a", "b"]',
        '```json\n["a", "b"]\n```\n',
        '[{"text": " a ", "tags": null, "pool": null}, {"text": "b", "pool": "", "kind": ""}]',
        '{"text": "a"}\n\n{"text": "b"}\n',
        '{\n  "text": "a"\n}\n"b"',
    ],
)
def test_arrays_objects_strings_and_lines_read_alike(text):
    assert parse(text) == [Record("a"), Record("b")]


@pytest.mark.parametrize("text", ["", " \n", "[]"])
def test_an_empty_file_has_no_entries(text):
    assert parse(text) == []


def test_letter_case_and_tags_in_one_string_are_accepted():
    text = '{"Text": "Keep", "TAGS": "ci, two words,", "Pool": "User", "kind": "RULE"}'
    assert parse(text) == [Record("Keep", ["ci", "two words"], "user", "rule")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('[\n"a",\n]', r"Line \d.*Remove the comma"),
        ("[\n'a']", "Line 2, column 1 .*double quotes"),
        ('// mine\n["a"]', "Line 1.*Remove the comment"),
        ('["C:\\Users"]', "backslash"),
        ('["a\nb"]', "line break"),
        ('[{"text": "a"}', "ends too early"),
        ("notes", "Line 1.*Write an array"),
        ('["a", 7]', "Item 2 is neither"),
        ('["a", {"note": "b"}]', "Item 2 has no text"),
        ('"a"\n\n{"text": " "}', "Line 3 has no text"),
        ('[{"text": "a", "Text": "b"}]', 'Item 1 has "text" twice'),
        ('[{"text": ["a"]}]', '"text" must be a string'),
        ('[{"text": "a", "tags": [{}]}]', '"tags" must be a list of strings'),
        ('[{"text": "a", "pool": "team"}]', 'team.. Write "user" or "project"'),
        ('[{"text": "a", "pinned": "maybe"}]', "true or false"),
        ('["\\ud83d"]', "half of a character"),
        pytest.param("[" * 200_000, "nested too deeply", id="deep"),
        pytest.param("9" * 5_000, "too many digits", id="long number"),
    ],
)
def test_a_bad_file_is_refused_with_place_and_cause(text, message):
    with pytest.raises(AisquareError, match=message) as raised:
        parse(text)
    assert raised.value.code == "invalid_file"


values = st.recursive(st.none() | st.booleans() | st.floats() | st.text(), st.lists, max_leaves=3)


@settings(derandomize=True, database=None, deadline=None)
@given(st.dictionaries(st.sampled_from(list(vars(Record("")))), values, max_size=3))
def test_any_object_gives_an_entry_or_a_one_line_error(fields):
    try:
        (record,) = parse(json.dumps({"text": "a"} | fields))
    except AisquareError as error:
        assert error.message.startswith("Line 1") and "\n" not in error.message
    else:
        assert record.text and record.pool in (None, "user", "project")
