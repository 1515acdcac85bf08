import copy
import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from aisquare_site.agents.adapters.editors import jsontext
from aisquare_site.agents.adapters.editors.jsonfile import JsonFile
from aisquare_site.agents.adapters.editors.userfile import MAX_BYTES
from memory.core.errors import AisquareError

SAMPLES = Path(__file__).resolve().parents[5] / "shared" / "instructions"
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("agent") / "settings.json"

    def load(content, comments=True):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return JsonFile.load(path, comments=comments)

    return load


def saved(file):
    file.save()
    return file.path.read_bytes().decode()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{}", '{\n  "n": [\n    1\n  ]\n}'),
        ('{"a":1.50}', '{"a":1.50,"n":[1]}'),
        ('{ "a": "\\u00e9" }\n', '{ "a": "\\u00e9", "n": [1] }\n'),
        ('{\r\n\t"a": 1e3\r\n}', '{\r\n\t"a": 1e3,\r\n\t"n": [\r\n\t\t1\r\n\t]\r\n}'),
        ('{\n "a": 1 // why\r\n}\n', '{\n "a": 1, // why\n "n": [\n  1\n ]\r\n}\n'),
        ('{\n "a": 1,\n // end\n}', '{\n "a": 1,\n "n": [\n  1\n ],\n // end\n}'),
        ("{\n  // none\n}", '{\n  // none\n  "n": [\n    1\n  ]\n}'),
    ],
)
def test_new_text_follows_the_layout_and_leaves_no_trace(load, before, after):
    file = load(before)
    file.append(["n"], 1)
    assert saved(file) == after
    file = load(after)
    file.remove(["n"])
    assert saved(file) == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"x": 1, "b": 2}', '{"b": 2}'),
        ('{\n "a": 1,\n "x": 2,\n "b": 3\n}', '{\n "a": 1,\n "b": 3\n}'),
        ('{\n "a": 1, // a\n "x": 2 // x\n}', '{\n "a": 1 // a\n // x\n}'),
        ('{"a": 1, // a\n"x": 2}', '{"a": 1 // a\n}'),
        ('{"x": 1, "a": 2, "x": 3}', '{"a": 2}'),
        ('{"a": 1}', '{"a": 1}'),
    ],
)
def test_removal_takes_every_duplicate_and_no_comment(load, before, after):
    file = load(before)
    file.remove(["x"])
    assert saved(file) == after


def test_the_last_duplicate_is_the_one_read_and_replaced(load):
    file = load('{"a": 0, "a": 1}')
    assert file.data == {"a": 1}
    file.set(["a"], True)
    assert saved(file) == '{"a": 0, "a": true}'


@pytest.mark.parametrize(
    ("mark", "encoding"), [("\ufeff", "utf-8"), ("\ufeff", "utf-16-le"), ("\ufeff", "utf-16-be")]
)
def test_the_encoding_survives(load, mark, encoding):
    start = (mark + '{"a": "café"').encode(encoding)
    file = load(start + "}".encode(encoding))
    file.set(["b"], "日本 \udcff")
    file.save()
    assert file.path.read_bytes().startswith(start)
    assert JsonFile.load(file.path).data == {"a": "café", "b": "日本 \udcff"}


@pytest.mark.parametrize(("blank", "kept"), [("", ""), (" \n", ""), ("// mine", "// mine\n")])
def test_a_blank_file_is_an_empty_object(load, blank, kept):
    file = load(blank)
    assert (file.data, file.exists, file.changed) == ({}, True, False)
    file.set(["a"], 1)
    assert saved(file) == kept + '{\n  "a": 1\n}\n'


def test_a_missing_file_is_created_only_once_it_is_edited(tmp_path):
    file = JsonFile.load(tmp_path / "agent" / "settings.json")
    file.save()
    assert not file.exists
    assert not any(tmp_path.iterdir())
    file.set(["a", "b"], 1)
    assert json.loads(saved(file)) == {"a": {"b": 1}}
    assert (file.exists, file.changed) == (True, False)


def test_setting_the_same_value_changes_nothing(load):
    file = load('{"a": {"y": 1.50,   "x": "\\u00e9"}}')
    file.set(["a"], {"x": "é", "y": 1.5})
    assert not file.changed


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('{\n"a": 1,\n}', "line 2: a trailing comma"),
        ('{\r\n\r\n// c\r\n"a": 1}', "line 3: a comment"),
        ('{"a": 1\n"b": 2}', "line 2: expected ','"),
        ('{"a": "C:\\Users"}', "backslash"),
        ('{"a": "b', "not closed"),
        ('{"a": [', "the file ends"),
        ('{"a": NaN}', "expected a value"),
        ("{} {}", "the end of the file"),
        ("\n[]", "line 2: settings must be an object"),
        (b"\0\1\2\3", "binary"),
        ('{"a": "ééé'.encode() + b'\x92"}', "is not UTF-8 (line 1)"),
        ('{\n"a": "café"}'.encode("cp1252"), "is not UTF-8 (line 2)"),
        pytest.param('{"a": ' + "9" * 5000 + "}", "too long", id="number"),
        pytest.param('{"a": ' + "[" * 5000, "over 100 deep", id="deep"),
        pytest.param(b" " * (MAX_BYTES + 1), "10 MiB", id="large"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(load, content, cause):
    with pytest.raises(AisquareError, match=r"settings\.json.*left untouched") as caught:
        load(content, comments=False)
    assert caught.value.code == "invalid_file"
    assert cause in caught.value.message


def test_a_value_of_another_shape_is_not_overwritten(load):
    file = load('{\n"hooks": "none"}')
    with pytest.raises(AisquareError, match="line 2: 'hooks' must be an object"):
        file.append(["hooks", "Stop"], 1)
    with pytest.raises(AisquareError, match="must be an array"):
        file.append(["hooks"], 1)
    assert not file.changed


def test_another_programs_write_is_not_lost(load):
    file = load("{}")
    file.set(["a"], 1)
    file.path.write_text('{"b": 2}')
    with pytest.raises(AisquareError, match="another program"):
        file.save()
    assert file.path.read_text() == '{"b": 2}'


def test_an_unwritable_place_is_named(tmp_path):
    (tmp_path / "agent").touch()
    file = JsonFile.load(tmp_path / "agent" / "settings.json")
    file.set(["a"], 1)
    with pytest.raises(AisquareError, match="cannot be written"):
        file.save()


def test_real_settings_come_back_byte_for_byte(load):
    samples = sorted(SAMPLES.glob("*settings.json.txt"))
    if not samples:
        pytest.skip("the sample settings in ../shared are not there")
    for sample in samples:
        file = load(sample.read_bytes(), comments=False)
        file.append(["hooks", "Stop"], {"hooks": [{"type": "command", "command": "asq"}]})
        file = load(saved(file), comments=False)
        file.remove(["hooks", "Stop", -1])
        assert saved(file).encode() == sample.read_bytes()


names = st.text('ab"\\é}', max_size=2)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | names,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(names, inner, max_size=3),
    max_leaves=6,
)
GAPS = ["", "", " ", "\n", "\n  ", " \r\n\t", " /* c */ ", " // c\n", "/* c\n */"]


@st.composite
def documents(draw):
    """A value, and its text with arbitrary space, comments and trailing commas."""

    def gap():
        return draw(st.sampled_from(GAPS))

    def write(value):
        if isinstance(value, dict):
            items = [f"{json.dumps(key)}:{gap()}{write(item)}" for key, item in value.items()]
        elif isinstance(value, list):
            items = [write(item) for item in value]
        else:
            return json.dumps(value)
        inside = ",".join(gap() + item + gap() for item in items)
        if not items:
            inside = draw(st.sampled_from(["", " /* c */ ", " // c\n"]))
        elif draw(st.booleans()):
            inside += "," + gap()
        return f"{{{inside}}}" if isinstance(value, dict) else f"[{inside}]"

    value = draw(st.dictionaries(names, values, max_size=3))
    return value, write(value)


def containers(value, keys=()):
    if isinstance(value, dict | list):
        yield keys, value
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from containers(value[key], (*keys, key))


def plain_json(text):
    return json.loads(re.sub(r",\s*(?=[]}])", "", re.sub(r"// c|/\* c\s*\*/", "", text)))


@seeded
@given(documents(), values)
def test_adding_then_removing_restores_the_bytes(load, document, new):
    value, text = document
    for keys, container in containers(value):
        file = load(text)
        if isinstance(container, dict):
            file.set([*keys, "new"], new)
            file.remove([*keys, "new"])
        else:
            file.append(keys, new)
            file.remove([*keys, len(container)])
        assert saved(file) == text


@seeded
@given(documents(), values, st.data())
def test_edits_do_what_they_would_to_plain_data(load, document, new, data):
    value, text = copy.deepcopy(document)
    keys, container = data.draw(st.sampled_from(list(containers(value))))
    file = load(text)
    if container:
        choices = container if isinstance(container, dict) else range(len(container))
        key = data.draw(st.sampled_from(list(choices)))
        file.set([*keys, key], new)
        container[key] = new
        assert file.data == value
        file.remove([*keys, key])
        del container[key]
    assert file.data == value == plain_json(saved(file))


@seeded
@given(st.lists(st.sampled_from([*'{}[],:" \\0-1.e', '"a"', "true", "//"]), max_size=8))
def test_the_scanner_accepts_exactly_what_json_does(pieces):
    def outcome(parse):
        try:
            return parse("[" + "".join(pieces) + "]")
        except ValueError:
            return None

    assert outcome(lambda text: jsontext.parse(text).value) == outcome(json.loads)
