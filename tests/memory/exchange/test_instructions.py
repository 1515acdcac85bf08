import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.exchange import blocks, markdown
from memory.exchange.instructions import MAX_TEXT, MAX_TITLE, split
from tests.outside import SHARED


def titled(text):
    return [(record.title, record.text) for record in split(text)]


def lost_words(text):
    text = re.sub(r"(?m)^<!--.*-->$", "", text)
    kept = " ".join(f"{title} {body}" for title, body in titled(text))
    return set(re.findall(r"[^\W\d_]+", text)) - set(re.findall(r"[^\W\d_]+", kept))


def test_entries_are_titled_with_their_heading_path():
    text = "Hello\n# Testing\n## Fixtures\n- a #1\n- b #c\n## Speed\nBe quick.\n\nC#\n==\nUse var."
    assert titled(text) == [
        ("", "Hello"),
        ("Testing > Fixtures", "a #1"),
        ("Testing > Fixtures", "b #c"),
        ("Testing > Speed", "Be quick."),
        ("C#", "Use var."),
    ]


@pytest.mark.parametrize(
    "entry",
    [
        "Never:\n- push to main\n- skip tests",
        "**Before a release:**\n\n1. tag\n\n2. build",
        "Remember:\n\n> small steps",
        "Build it.\n\n```sh\n# no heading\n\n- no bullet\n```",
        "````md\n```\n# inner\n```\n````",
        "Ports\n\n| a | b |\n|---|---|\n| 1 | 2 |",
        "Mark it `<!-- x -->`\n\n```html\n<!-- an example -->\n```",
    ],
)
def test_what_belongs_together_is_one_entry(entry):
    assert titled(f"# T\n{entry}\n\nNext.") == [("T", entry), ("T", "Next.")]


def test_a_bullet_keeps_what_is_under_it_but_not_its_siblings():
    text = "- a:\n  - b\n\n  ```\n  # c\n  ```\n- d:\n- e\n\n1. f:\n- g\n2. h"
    assert titled(text) == [
        ("", "a:\n- b\n\n```\n# c\n```"),
        ("d", "e"),
        ("d", "f:\n- g"),
        ("d", "h"),
    ]


def test_each_part_of_a_long_list_repeats_the_lead_in():
    bullets = [f"- touch table {number}" for number in range(400)]
    parts = [record.text.split("\n") for record in split("\n".join(["Never:", *bullets]))]
    assert len(parts) > 1 and {part[0] for part in parts} == {"Never:"}
    assert [line for part in parts for line in part[1:]] == bullets


def test_a_heading_with_nothing_under_it_is_kept_as_an_entry():
    assert titled("# Git\n## Never force-push\n-\n## Commits\nBe brief") == [
        ("Git", "Never force-push"),
        ("Git > Commits", "Be brief"),
    ]


@pytest.mark.parametrize("unit", ["x", "word ", "a line\n"])
def test_overlong_text_and_titles_are_cut_without_loss(unit):
    heading, body = "h" * 300, unit * 45_000
    records = split(f"# {heading}\n{body}")
    assert all(len(r.text) <= MAX_TEXT and len(r.title) <= MAX_TITLE for r in records)
    assert "".join("".join(r.text for r in records).split()) == heading + "".join(body.split())


starts = ["", "", "# ", "## ", "- ", "  - ", "1. ", "    ", "| ", "```", "**", "• "]
lines = st.tuples(st.sampled_from(starts), st.sampled_from(["{}", "{}:", "", "---", "```", "==="]))


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(lines, max_size=12))
def test_no_word_is_dropped(shapes):
    body = "\n".join(start + rest.format("w" * n) for n, (start, rest) in enumerate(shapes, 1))
    assert lost_words(f"Start.\n\n{body}") == set()


def test_real_instruction_files_lose_no_word():
    paths = sorted(SHARED.glob("instructions/*.md.txt"))
    if not paths:
        pytest.skip("the sample instruction files are not beside this checkout")
    for path in paths:
        assert lost_words(path.read_text("utf-8")) == set(), path.name


@pytest.mark.parametrize(
    "notes",
    [
        "## Never do these\n- {a}\n- {b}",
        "- Test\n#\xa0Never\n- {a}\n- {b}",
        "##Never\n\n1) {a}\n2) {b}",
        "Never\n=====\n{a}\n\n{b}",
        "# Never\n## On Fridays\n* {a}\n## At night\n* {b}",
        "**Never**\n\n{a}\n\n{b}",
        "You must never do:\n\n- {a}\n* {b}",
        "Never\n\n    • {a}\n    • {b}",
        "Never do any of the following.\n\n- {a}\n- {b}",
        "These are never allowed.\n- {a}\n- {b}",
        "Always:\n- Test\nNever:\n- {a}\n- {b}",
        "- Test\n**Never**\n- {a}\n- {b}",
        "- Never:\n- {a}\n- {b}",
        "- Never\n\t- {a}\n\t- {b}",
        "Never:\n- {a}\n<!-- - Sleep -->\n- {b}",
        "<never>\n- {a}\n- {b}\n</never>",
        "| Never |\n|---|\n| {a} |\n| {b} |",
    ],
)
@pytest.mark.parametrize("read", [split, markdown.parse])
def test_no_item_is_parted_from_what_forbids_it(read, notes):
    records = read(notes.format(a="Force-push", b="Skip CI"))
    for item in ("Force-push", "Skip CI"):
        (words,) = [f"{one.title} {one.text}" for one in records if item in one.text]
        assert "never" in words.lower() and "Test" not in words


@pytest.mark.parametrize(
    ("notes", "kept"),
    [
        ("- a\n<!--\n# Old\n\n- off\n-->\n- b", ["a", "b"]),
        ("- a\n  <!-- - off -->\n- <!-- off -->\n- b", ["a", "b"]),
        ("- a <!-- off\n- off --> too\n- b", ["a too", "b"]),
        ("<!-- off --> - a\n\n<!--\n```\noff\n```\n-->\nb", ["a", "b"]),
        ("a <!-- b\n\nc --> d", ["a <!-- b", "c --> d"]),
        ("<!-- never closed\n\nb", ["<!-- never closed", "b"]),
    ],
)
def test_comments_are_left_out(notes, kept):
    assert [body for _, body in titled(notes)] == kept


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(st.lists(lines, max_size=20), st.integers(1, 5))
def test_a_long_file_is_read_in_parts_as_it_would_be_whole(shapes, window):
    body = "\n".join(start + rest.format("w") for start, rest in shapes)
    whole = blocks.MarkdownDocument(body).blocks()
    with mock.patch.object(blocks, "_WINDOW", window):
        assert blocks.MarkdownDocument(body).blocks() == whole


@pytest.mark.parametrize(
    "unseen", ["[//]: # (Use yarn)", '[comment]: <> "Use yarn <!-- x -->"', "</details>", "<br>"]
)
def test_what_a_viewer_does_not_show_is_no_entry(unseen):
    assert titled(f"- a\n\n{unseen}\n\n- b") == [("", "a"), ("", "b")]
    assert unseen in titled(f"```\n{unseen}\n```")[0][1]
