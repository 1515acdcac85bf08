import random

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.exchange import frontmatter


@pytest.mark.parametrize(
    "block, fields",
    [
        ("globs: *.ts\nalwaysApply: no", {"globs": "*.ts", "alwaysApply": "no"}),
        ("about: Use when: in doubt\n  or not", {"about": "Use when: in doubt or not"}),
        ("globs:\n  - *.ts\n  - '*.js'\nv: 1.10", {"globs": ["*.ts", "*.js"], "v": "1.10"}),
        ("globs: [*.{ts,tsx}, '*.js']", {"globs": ["*.{ts,tsx}", "*.js"]}),
        ("# note\n\na: *x\nb: |\n  one\n  two", {"a": "*x", "b": "one\ntwo\n"}),
        ("links:\n- type: relates\n  to: cart", {"links": [{"type": "relates", "to": "cart"}]}),
        ("a: &a [x, x]\nb: [*a, *a]", {"a": ["x", "x"], "b": ["*a", "*a"]}),
    ],
)
@pytest.mark.parametrize("start, newline", [("", "\n"), ("\ufeff\n", "\r\n")])
def test_fields_are_read_as_people_write_them(block, fields, start, newline):
    document = frontmatter.split(f"{start}---\n{block}\n--- \nBody\n".replace("\n", newline))
    assert (document.fields, document.body) == (fields, f"Body{newline}")


@pytest.mark.parametrize(
    "text", ["---\nA paragraph.\n---\nMore", "---\na: never closed", "Intro\n---\na: b\n---\n"]
)
def test_rules_in_prose_are_no_front_matter(text):
    assert frontmatter.split(text) == frontmatter.Document(text)


def test_fields_are_found_in_any_case_and_either_form_of_list():
    document = frontmatter.split("---\nGlobs: *.{ts,tsx}, a/**\nTAGS: [x, y]\nPinned: Yes\n---")
    assert document.strings("globs") == ["*.{ts,tsx}", "a/**"]
    assert (document.strings("tags"), document.strings("none")) == (["x", "y"], [])
    assert document.flag("pinned") and not document.flag("tags")


@pytest.mark.parametrize("value", ["[" * 50 + "]" * 50, "x" * 200_000], ids=["deep", "long"])
def test_a_block_past_the_limits_is_refused(value):
    with pytest.raises(AisquareError, match="front matter"):
        frontmatter.split(f"---\na: {value}\n---\n")


awkward = st.text(st.sampled_from("-:#*&[]{}'\"|>,. \t\r\n\x85\u2028aé日"), max_size=20)
values = awkward | st.text(st.characters(codec="utf-8"), max_size=10)


@given(st.dictionaries(st.sampled_from("abc"), values | st.lists(values, max_size=3)), awkward)
def test_what_is_written_is_read_back(fields, body):
    document = frontmatter.split(frontmatter.head(fields) + body)
    assert (document.fields, document.body) == (fields, body)


@given(awkward, awkward)
def test_splitting_loses_nothing(block, body):
    text = f"---\na: {block}\n---\n{body}"
    document = frontmatter.split(text)
    assert document.head + document.body == text


def test_simple_fields_are_read_and_written_as_yaml_does():
    dice = random.Random(0)
    bits = [*"aZ09 _.,/-:#'\né", "no", "Null", "y", "2026-01-31T09:30:00Z", "word", "two words"]

    def scalar():
        return "".join(dice.choices(bits, k=dice.randint(0, 3)))

    for _ in range(600):
        value = scalar() if dice.random() < 0.6 else [scalar() for _ in range(dice.randint(0, 2))]
        fields = {"id": "ctx_1", dice.choice(["tags", "on", "Odd name"]): value}
        written = frontmatter.head(fields)
        assert yaml.safe_load(written[4:-4]) == frontmatter.split(written).fields == fields
