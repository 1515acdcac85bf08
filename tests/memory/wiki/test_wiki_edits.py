import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.core.errors import AisquareError
from memory.wiki import markup, patches
from memory.wiki.tables import MarkdownTable

WORDS = st.text("abé字 *", max_size=12).map(lambda words: f"w{words}".strip())
CELLS = st.text("ab字 |\\`[]-:", max_size=6).filter(lambda cell: "\\|" not in cell).map(str.strip)
BEFORE, AFTER = "Intro\n\n```\n# S0\n| a |\n| - |\n```\n\n", "\n\nOutro  \n"


@given(st.lists(WORDS, min_size=1, max_size=5), WORDS, st.data())
@settings(max_examples=60)
def test_a_patch_touches_only_its_section(bodies, new, data):
    def page(parts):
        return BEFORE + "".join(f"## S{n}\n\n{part}\n\n" for n, part in enumerate(parts))

    at = data.draw(st.integers(0, len(bodies) - 1))
    expected = page([*bodies[:at], new, *bodies[at + 1 :]])
    assert patches.patch_section(page(bodies), f"s{at}", new) == expected
    assert patches.patch_section(page(bodies), f"## S{at}", f"## S{at}\n\n{new}\n") == expected


@given(st.lists(WORDS, min_size=2, max_size=5), WORDS, st.data())
@settings(max_examples=40)
def test_a_replacement_touches_only_its_occurrence(parts, new, data):
    at = data.draw(st.integers(1, len(parts) - 1))
    expected = "X".join(parts[:at]) + new + "X".join(parts[at:])
    assert patches.replace("X".join(parts), "X", new, at) == expected


@given(st.sampled_from(["", "> "]), st.booleans(), CELLS, st.integers(0, 1), st.integers(0, 1))
@settings(max_examples=120)
def test_a_table_edit_touches_only_its_target(margin, piped, value, row, column):
    lines = ["Zone   | Cents", "-------|--:", "Home   | [[A\\|a]]", "Abroad |1490"]
    body = BEFORE + "\n".join(margin + (f"| {n} |" if piped else n) for n in lines) + AFTER
    table, rows = MarkdownTable(body), [["Home", "[[A|a]]"], ["Abroad", "1490"]]

    def rows_after(changed):
        assert changed.startswith(BEFORE) and changed.endswith(AFTER)
        return MarkdownTable(changed).values()

    changed, expected = table.set(str(row), str(column), value), [list(cells) for cells in rows]
    expected[row][column] = value
    assert rows_after(changed) == expected
    assert sum(a != b for a, b in zip(body.split("\n"), changed.split("\n"), strict=True)) <= 1
    assert rows_after(table.add_row([value])) == [*rows, [value, ""]]
    assert rows_after(table.remove_row(str(row))) == [rows[1 - row]]
    assert rows_after(table.remove_column(str(column))) == [[r[1 - column]] for r in rows]
    wider = table.add_column(f"n{value}", column * 2)
    assert rows_after(wider) == [[*r, ""] if column else ["", *r] for r in rows]
    assert MarkdownTable(table.rename_column("cents", f"n{value}")).header == ["Zone", f"n{value}"]


@given(st.text("[]`|\\!#()<>a.md \n\r-", max_size=40))
def test_a_mention_is_where_it_says(body):
    for one in markup.mentions(body):
        assert not one.is_wikilink or body[slice(*one.name_span)] == one.name


def test_an_edit_refuses_to_guess():
    body = "# A\n## Notes\nx\n# B\n## Notes\nx\n"
    for attempt, code in (
        (lambda: patches.patch_section(body, "Notes", "y"), "ambiguous_id"),
        (lambda: patches.patch_section(body, "C", "y"), "not_found"),
        (lambda: patches.replace(body, "x", "y"), "ambiguous_id"),
        (lambda: patches.replace(body, "x", "y", 3), "not_found"),
        (lambda: MarkdownTable("| a |\n| - |\n\n| b |\n| - |"), "ambiguous_id"),
        (lambda: MarkdownTable("| a |\n| - |\n| x |\n| x |").remove_row("x"), "ambiguous_id"),
    ):
        with pytest.raises(AisquareError) as refusal:
            attempt()
        assert refusal.value.code == code
    assert patches.patch_section(body, "A > Notes", "y", append=True) == body.replace(
        "x", "x\ny", 1
    )
